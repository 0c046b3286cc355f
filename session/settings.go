package session

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dowser/dowser/planner"
	"github.com/dowser/dowser/types"
)

// Setting is a configuration parameter with a value.
type Setting struct{ Name, Value string }

// settings is a value for every parameter. It is never changed once in use, so
// a transaction saves it by keeping a pointer.
type settings struct {
	text map[string]string // by parameter.name

	// These are read from text.
	mode       planner.Mode
	zone       *time.Location
	searchPath []string
	timeout    time.Duration
}

// parameter is something that SHOW knows.
type parameter struct {
	name, initial string
	// reported parameters are sent to the client at the start, and when they change.
	reported bool
	// perTransaction parameters go back when the transaction ends.
	perTransaction bool
	// read checks a value, notes its meaning in s, and returns it as SHOW
	// spells it. It is nil when the parameter cannot be changed.
	read func(s *settings, value string) (string, bool)
	// hint says what read accepts.
	hint string
}

// messageLevels are the values of client_min_messages, from the most talkative.
var messageLevels = []string{"debug5", "debug4", "debug3", "debug2", "debug1", "log", "notice", "warning", "error"}

var parameters = []parameter{
	{name: "application_name", reported: true, read: func(_ *settings, v string) (string, bool) { return v, true }},
	{name: "client_encoding", initial: "UTF8", reported: true, read: readEncoding, hint: "Only UTF8 is supported."},
	{name: "client_min_messages", initial: "notice", read: oneOf(messageLevels...)},
	{name: "DateStyle", initial: "ISO, MDY", reported: true, read: readDateStyle, hint: `Only "ISO, MDY" is supported.`},
	{name: "dowser.indexes", initial: "on", read: readIndexMode, hint: "Available values: on, off, force."},
	{name: "extra_float_digits", initial: "1", read: oneOf("1", "2", "3"), hint: "Floats are always printed exactly: use 1, 2 or 3."},
	{name: "in_hot_standby", initial: "off", reported: true},
	{name: "integer_datetimes", initial: "on", reported: true},
	{name: "IntervalStyle", initial: "postgres", reported: true, read: oneOf("postgres"), hint: `Only "postgres" is supported.`},
	{name: "is_superuser", initial: "on", reported: true},
	{name: "max_identifier_length", initial: strconv.Itoa(maxNameBytes)},
	{name: "search_path", initial: `"$user", public`, reported: true, read: readSearchPath},
	{name: "server_encoding", initial: "UTF8", reported: true},
	{name: "server_version", initial: "17.0", reported: true},
	{name: "server_version_num", initial: "170000"},
	{name: "session_authorization", reported: true},
	{name: "standard_conforming_strings", initial: "on", reported: true, read: oneOf("on"), hint: `Only "on" is supported.`},
	{name: "statement_timeout", initial: "0", read: readTimeout, hint: `Valid units are "ms", "s", "min", "h" and "d".`},
	{name: "TimeZone", initial: "UTC", reported: true, read: readTimeZone, hint: `Use a name such as "Europe/Paris".`},
	{name: "transaction_deferrable", initial: "off", perTransaction: true, read: readBool},
	{
		name: "transaction_isolation", initial: "read committed", perTransaction: true,
		read: oneOf("read committed", "read uncommitted"), hint: "Each statement sees the lake anew, as in READ COMMITTED.",
	},
	{name: "transaction_read_only", initial: "off", perTransaction: true, read: readBool},
}

func findParameter(name string) (*parameter, error) {
	for i := range parameters {
		if strings.EqualFold(parameters[i].name, name) {
			return &parameters[i], nil
		}
	}
	return nil, types.Errorf(types.UndefinedObject, `unrecognized configuration parameter "%s"`, name)
}

func startupSettings(client Client) (*settings, error) {
	s := &settings{text: map[string]string{}}
	for _, p := range parameters {
		if s.text[p.name] = p.initial; p.read != nil {
			p.read(s, p.initial)
		}
	}
	s.text["session_authorization"] = client.User
	for _, setting := range client.Settings {
		p, err := findParameter(setting.Name)
		if err != nil {
			return nil, err
		}
		if s, err = s.with(p, setting.Value); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// with returns a copy in which one parameter has a new value.
func (s *settings) with(p *parameter, value string) (*settings, error) {
	if p.read == nil {
		return nil, types.Errorf(types.CantChangeRuntimeParam, `parameter "%s" cannot be changed`, p.name)
	}
	changed := *s
	spelling, ok := p.read(&changed, value)
	if !ok {
		return nil, types.Errorf(types.InvalidParameterValue, `invalid value for parameter "%s": "%s"`, p.name, value).WithHint(p.hint)
	}
	changed.text = maps.Clone(s.text)
	changed.text[p.name] = spelling
	return &changed, nil
}

func (s *settings) shows(severity Severity) bool {
	return slices.Index(messageLevels, strings.ToLower(string(severity))) >= slices.Index(messageLevels, s.text["client_min_messages"])
}

// ChangedSettings returns the settings that the client must now be told of: at first all that are reported.
func (s *Session) ChangedSettings() []Setting {
	if s.reported == s.settings {
		return nil
	}
	var changed []Setting
	for _, p := range parameters {
		if value := s.settings.text[p.name]; p.reported && (s.reported == nil || s.reported.text[p.name] != value) {
			changed = append(changed, Setting{Name: p.name, Value: value})
		}
	}
	s.reported = s.settings
	return changed
}

func oneOf(allowed ...string) func(*settings, string) (string, bool) {
	return func(_ *settings, value string) (string, bool) {
		value = strings.ToLower(value)
		return value, slices.Contains(allowed, value)
	}
}

func readBool(_ *settings, value string) (string, bool) {
	v, err := types.Parse(value, types.Of(types.Bool), nil)
	if v.Bool() {
		return "on", true
	}
	return "off", err == nil
}

func readIndexMode(s *settings, value string) (string, bool) {
	spelling, ok := readBool(s, value)
	if strings.EqualFold(value, "force") {
		spelling, ok = "force", true
	}
	s.mode = map[string]planner.Mode{"on": planner.On, "off": planner.Off, "force": planner.Force}[spelling]
	return spelling, ok
}

// readEncoding ignores punctuation, as Postgres does. SQL_ASCII asks for no conversion.
func readEncoding(_ *settings, value string) (string, bool) {
	switch strings.ToLower(strings.NewReplacer("-", "", "_", "", "'", "").Replace(value)) {
	case "utf8", "unicode":
		return "UTF8", true
	case "sqlascii":
		return "SQL_ASCII", true
	}
	return "", false
}

func readDateStyle(_ *settings, value string) (string, bool) {
	for word := range strings.SplitSeq(strings.ToLower(value), ",") {
		if !slices.Contains([]string{"iso", "mdy", "us"}, strings.TrimSpace(word)) {
			return "", false
		}
	}
	return "ISO, MDY", true
}

func readTimeZone(s *settings, value string) (string, bool) {
	zone, ok := types.FindZone(value)
	s.zone = zone
	return zone.String(), ok
}

var (
	// pathEntry matches the next name of a list, quoted or not.
	pathEntry = regexp.MustCompile(`^\s*(?:"((?:[^"]|"")*)"|([^",\s]+))\s*(?:,|$)`)
	duration  = regexp.MustCompile(`^\s*(\d+(?:\.\d*)?)\s*([a-z]*)\s*$`)
)

func readSearchPath(s *settings, value string) (string, bool) {
	s.searchPath = nil
	for rest := value; rest != ""; {
		m := pathEntry.FindStringSubmatch(rest)
		if m == nil {
			return "", false
		}
		s.searchPath = append(s.searchPath, strings.ReplaceAll(m[1], `""`, `"`)+strings.ToLower(m[2]))
		rest = rest[len(m[0]):]
	}
	return value, true
}

func readTimeout(s *settings, value string) (string, bool) {
	const longest = (1<<31 - 1) * time.Millisecond
	m := duration.FindStringSubmatch(value)
	if m == nil {
		return "", false
	}
	names := []string{"d", "h", "min", "s", "ms", ""}
	units := []time.Duration{24 * time.Hour, time.Hour, time.Minute, time.Second, time.Millisecond, time.Millisecond}
	number, _ := strconv.ParseFloat(m[1], 64)
	given := slices.Index(names, m[2])
	if given < 0 || number*float64(units[given]) > float64(longest) {
		return "", false
	}
	if s.timeout = time.Duration(number * float64(units[given])).Round(time.Millisecond); s.timeout == 0 {
		return "0", true
	}
	shown := slices.IndexFunc(units, func(unit time.Duration) bool { return s.timeout%unit == 0 })
	return strconv.FormatInt(int64(s.timeout/units[shown]), 10) + names[shown], true
}
