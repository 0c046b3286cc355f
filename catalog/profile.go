package catalog

import (
	"context"
	"database/sql"
	"strings"
	"time"
)

// Profiles are what is counted and measured of tables. They are no part of a State: writing them makes no revision and no history.
// A table is a subject, and a partition a part. Both are numbers of the caller's choice.

// Subject is a table that has a profile, with the name that it last had.
type Subject struct {
	ID int64
	// Scope stands for its database.
	Scope string
	Name  Name
}

// CountingSince returns from when on all reads in a scope have been counted. That is start, unless a time is known.
func (s *Store) CountingSince(ctx context.Context, scope string, start time.Time) (time.Time, error) {
	var since sql.NullInt64
	ask := func(tx *sql.Tx) error {
		return tx.QueryRow("SELECT max(since) FROM profile_scopes WHERE scope = $1", scope).Scan(&since)
	}
	err := s.read(ctx, ask)
	if err == nil && !since.Valid {
		err = s.transact(ctx, func(tx *sql.Tx) error {
			if _, err := tx.Exec("INSERT INTO profile_scopes (scope, since) VALUES ($1, $2) ON CONFLICT DO NOTHING", scope, start.UnixMicro()); err != nil {
				return err
			}
			return ask(tx)
		})
	}
	return time.UnixMicro(since.Int64), err
}

// NoteGap records that reads before a time were lost.
func (s *Store) NoteGap(ctx context.Context, scope string, end time.Time) error {
	return s.transact(ctx, func(tx *sql.Tx) error {
		_, err := tx.Exec("INSERT INTO profile_scopes (scope, since) VALUES ($1, $2) ON CONFLICT (scope) DO UPDATE SET "+keepGreater("profile_scopes", "since"), scope, end.UnixMicro())
		return err
	})
}

// keepGreater is the assignment of an upsert. The databases have no such function in common.
func keepGreater(table, column string) string {
	old, given := table+"."+column, "excluded."+column
	return column + " = CASE WHEN " + given + " > " + old + " THEN " + given + " ELSE " + old + " END"
}

// touch notes that a subject is in use.
func touch(tx *sql.Tx, subject Subject) error {
	_, err := tx.Exec(`INSERT INTO profiles (subject, scope, schema_name, table_name, touched, tended, measured) VALUES ($1, $2, $3, $4, $5, 0, 0)
		ON CONFLICT (subject) DO UPDATE SET schema_name = excluded.schema_name, table_name = excluded.table_name, touched = excluded.touched`,
		subject.ID, subject.Scope, strings.ToValidUTF8(subject.Name.Schema, "?"), strings.ToValidUTF8(subject.Name.Name, "?"), time.Now().UnixMicro())
	return err
}

// Untended returns a subject that nobody has been given since a time, if there is one.
func (s *Store) Untended(ctx context.Context, scope string, since time.Time) (subject Subject, found bool, err error) {
	subject.Scope = scope
	err = s.transact(ctx, func(tx *sql.Tx) error {
		return eachRow(tx, `UPDATE profiles SET tended = $1 WHERE subject = (SELECT subject FROM profiles WHERE scope = $2 AND tended < $3 LIMIT 1)
			RETURNING subject, schema_name, table_name`, []any{time.Now().UnixMicro(), scope, since.UnixMicro()},
			[]any{&subject.ID, &subject.Name.Schema, &subject.Name.Name}, func() error { found = true; return nil })
	})
	return subject, found, err
}

// ForgetProfiles removes all that is known of the subjects that have been neither read nor measured since a time.
func (s *Store) ForgetProfiles(ctx context.Context, since time.Time) error {
	return s.transact(ctx, func(tx *sql.Tx) error {
		for _, table := range []string{"profile_reads", "profile_sizes", "profiles"} {
			if _, err := tx.Exec("DELETE FROM "+table+" WHERE subject IN (SELECT subject FROM profiles WHERE touched < $1)", since.UnixMicro()); err != nil {
				return err
			}
		}
		return nil
	})
}

// Horizons say how much detail of a profile is kept.
type Horizons struct {
	// Reads are kept by the hour since Hourly, by the day since Daily, and before that as one sum.
	Hourly, Daily time.Time
	// Growth is kept by the day since Growth, and before that as one sum.
	Growth time.Time
}

// TrimProfile sums up the older rows of a subject.
func (s *Store) TrimProfile(ctx context.Context, subject int64, keep Horizons) error {
	return s.transact(ctx, func(tx *sql.Tx) error {
		for _, fold := range []struct {
			into   string
			before time.Time
		}{{"hour - hour % 24", keep.Hourly}, {"hour - hour", keep.Daily}} {
			rows := " FROM profile_reads WHERE subject = $1 AND hour < $2 AND hour <> " + fold.into
			sums := "INSERT INTO profile_reads SELECT subject, part, " + fold.into + ", sum(reads), sum(file_reads), sum(external_reads), max(last_read), max(last_file_read)" +
				rows + " GROUP BY 1, 2, 3" + addReads
			if err := execEach(tx, []string{sums, "DELETE" + rows}, subject, HourOf(fold.before)); err != nil {
				return err
			}
		}
		rows := " FROM profile_sizes WHERE subject = $1 AND day < $2 AND day <> 0"
		sums := "INSERT INTO profile_sizes SELECT subject, part, 0, sum(bytes), sum(files)" + rows + " GROUP BY 1, 2" + addSizes
		return execEach(tx, []string{sums, "DELETE" + rows, "DELETE FROM profile_sizes WHERE subject = $1 AND day < $2 AND bytes = 0 AND files = 0"}, subject, DayOf(keep.Growth))
	})
}

func execEach(tx *sql.Tx, statements []string, args ...any) error {
	for _, statement := range statements {
		if _, err := tx.Exec(statement, args...); err != nil {
			return err
		}
	}
	return nil
}

// HourOf numbers the hours from 1970.
func HourOf(t time.Time) int64 { return t.Unix() / (60 * 60) }

// DayOf numbers the days from 1970, in UTC.
func DayOf(t time.Time) int64 { return HourOf(t) / 24 }
