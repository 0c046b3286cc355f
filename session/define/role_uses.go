package define

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/types"
)

// maxListedUses bounds the detail of the error for a role that is in use.
const maxListedUses = 100

// roleMentions returns every place where an object names a role.
func roleMentions(o catalog.Object) []*string {
	meta := o.Common()
	mentions := []*string{&meta.Owner}
	add := func(grants []catalog.Grant) {
		for i := range grants {
			mentions = append(mentions, &grants[i].Grantee, &grants[i].Grantor)
		}
	}
	add(meta.Grants)
	for i := range meta.Defaults {
		mentions = append(mentions, &meta.Defaults[i].Role)
		add(meta.Defaults[i].Grants)
	}
	if role, ok := o.(*catalog.Role); ok {
		mentions = append(mentions, &role.Name)
		for i := range role.MemberOf {
			mentions = append(mentions, &role.MemberOf[i].Role, &role.MemberOf[i].Grantor)
		}
	}
	return mentions
}

// requireUnused fails if any object names one of the roles. The error names only objects that the actor may see.
func requireUnused(state *catalog.State, rights catalog.Rights, roles []string) error {
	objects := state.Objects("")
	for _, role := range roles {
		var lines []string
		others := 0
		for _, o := range objects {
			switch key := o.Key(); {
			case !slices.ContainsFunc(roleMentions(o), func(mention *string) bool { return *mention == role }):
			case len(lines) == maxListedUses || key.Kind != catalog.RoleKind && !rights.Sees(o):
				others++
			case key.Kind == catalog.RoleKind:
				lines = append(lines, "grantor of a membership of role "+key.Name)
			case o.Common().Owner == role:
				lines = append(lines, "owner of "+spellKey(key))
			default:
				lines = append(lines, "privileges for "+spellKey(key))
			}
		}
		if others > 0 {
			lines = append(lines, fmt.Sprintf("objects not listed: %d", others))
		}
		if lines != nil {
			return types.Errorf(types.DependentObjectsStillExist, `role "%s" cannot be dropped because some objects depend on it`, role).
				WithDetail(strings.Join(lines, "\n")).WithHint("Use REASSIGN OWNED and DROP OWNED in each database first.")
		}
	}
	return nil
}

func spellKey(key catalog.Key) string {
	parts := slices.DeleteFunc([]string{key.Database, key.Schema, key.Name}, func(part string) bool { return part == "" })
	return string(key.Kind) + " " + strings.Join(parts, ".")
}

// stripGrants takes away what a role holds, and what it has passed on. Like the next two, it reports whether there was any.
func stripGrants(meta *catalog.Meta, role string) bool {
	changed := deleteFrom(&meta.Grants, func(g catalog.Grant) bool { return g.Grantee == role })
	meta.Grants = backedGrants(meta.Grants)
	return changed
}

// stripRole is stripGrants, and also takes a role out of the default privileges.
func stripRole(o catalog.Object, role string) bool {
	meta := o.Common()
	changed := stripGrants(meta, role)
	for i := range meta.Defaults {
		changed = deleteFrom(&meta.Defaults[i].Grants, func(g catalog.Grant) bool { return g.Grantee == role }) || changed
	}
	return deleteFrom(&meta.Defaults, func(d catalog.Default) bool {
		return d.Role == role || slices.Equal(d.Grants, baseGrants(o, d.Kind))
	}) || changed
}

// expel is stripRole, and also gives what the role owns to the Administrator.
func expel(o catalog.Object, role string) bool {
	meta := o.Common()
	owned := meta.Owner == role
	if owned {
		meta.SetOwner(catalog.Administrator)
	}
	return stripRole(o, role) || owned
}

// editAll gives edit a Clone of each object, and Puts those that it reports to have changed.
func editAll[T catalog.Object](tx *catalog.Tx, objects []T, edit func(T) bool) error {
	for _, o := range objects {
		if o = catalog.Clone(o); edit(o) {
			if err := tx.Put(o); err != nil {
				return err
			}
		}
	}
	return nil
}

// deleteFrom reports whether it deleted anything.
func deleteFrom[T any](items *[]T, unwanted func(T) bool) bool {
	count := len(*items)
	*items = slices.DeleteFunc(*items, unwanted)
	return len(*items) < count
}
