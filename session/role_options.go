package session

import (
	"strings"
	"time"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/session/define"
	"github.com/dowser/dowser/session/login"
	"github.com/dowser/dowser/types"
)

// roleOptions reads the options of CREATE ROLE and ALTER ROLE.
func (s *Session) roleOptions(nodes []*pg.Node) (options define.RoleOptions, _ error) {
	seen := map[string]bool{}
	for _, node := range nodes {
		option := node.GetDefElem()
		if seen[option.Defname] {
			return options, types.Errorf(types.SyntaxError, "conflicting or redundant options")
		}
		seen[option.Defname] = true
		switch roles := s.roleNames(option.Arg.GetList().GetItems()); option.Defname {
		case "addroleto":
			options.InRoles = roles
		case "rolemembers":
			options.Members = roles
		case "adminmembers":
			options.Admins = roles
		case "sysid":
			s.notice("SYSID can no longer be specified")
		case "password":
			verifier, err := s.verifierOf(option.Arg)
			if err != nil {
				return options, err
			}
			options.Verifier = &verifier
		default:
			set, err := s.roleAttribute(option)
			if err != nil {
				return options, err
			}
			options.Attributes = append(options.Attributes, set)
		}
	}
	return options, nil
}

// verifierOf returns nothing for PASSWORD NULL.
func (s *Session) verifierOf(password *pg.Node) (string, error) {
	if text := constantText(password); text != "" {
		return login.Seal(text)
	}
	if password != nil {
		s.notice("empty string is not a valid password, clearing password")
	}
	return "", nil
}

func (s *Session) roleAttribute(option *pg.DefElem) (func(*catalog.Role), error) {
	switch on := option.Arg.GetBoolean().GetBoolval(); option.Defname {
	case "superuser":
		return func(r *catalog.Role) { r.Superuser = on }, nil
	case "canlogin":
		return func(r *catalog.Role) { r.Login = on }, nil
	case "createdb":
		return func(r *catalog.Role) { r.CreateDB = on }, nil
	case "createrole":
		return func(r *catalog.Role) { r.CreateRole = on }, nil
	case "inherit":
		return func(r *catalog.Role) { r.NoInherit = !on }, nil
	case "validUntil":
		until, err := s.expiry(constantText(option.Arg))
		return func(r *catalog.Role) { r.ValidUntil = until }, err
	case "connectionlimit":
		limit := int(option.Arg.GetInteger().GetIval())
		if limit < -1 {
			return nil, types.Errorf(types.InvalidParameterValue, "invalid connection limit: %d", limit)
		}
		return func(r *catalog.Role) {
			if r.ConnectionLimit = &limit; limit == -1 {
				r.ConnectionLimit = nil
			}
		}, nil
	default: // REPLICATION and BYPASSRLS, whose opposites pg_dumpall writes for every role
		if on {
			return nil, types.Errorf(types.FeatureNotSupported, "the %s attribute is not supported", strings.ToUpper(strings.TrimPrefix(option.Defname, "is")))
		}
		return func(*catalog.Role) {}, nil
	}
}

// expiry reads the time of VALID UNTIL. Infinity is the zero time.
func (s *Session) expiry(text string) (time.Time, error) {
	value, err := s.ParseValue(text, types.Of(types.TimestampTZ))
	if err != nil || value.Int() == types.TimestampInfinity {
		return time.Time{}, err
	}
	until := time.UnixMicro(value.Int()).UTC()
	if until.Year() <= 1 || until.Year() > 9999 {
		return time.Time{}, types.Errorf(types.DatetimeFieldOverflow, "VALID UNTIL must be infinity, or lie in the years 2 to 9999")
	}
	return until, nil
}
