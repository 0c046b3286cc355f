//go:build integration

// Package writers runs real table writers beside a server, and holds its indexed answers to theirs.
package writers

import (
	"encoding/json"
	"flag"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/dowser/dowser/tests/harness"
)

var tools = flag.String("tools", "", "the folder that holds a Python environment for each writer, such as deltalake/bin/python")

func TestMain(m *testing.M) { harness.Main(m) }

// script is a running Python program from testdata, which answers each line of JSON with another.
type script struct {
	t        *testing.T
	requests *json.Encoder
	replies  *json.Decoder
}

// arguments are those of a request, by name.
type arguments map[string]any

// needTools skips a test unless the writers' folder is given.
func needTools(t *testing.T) {
	t.Helper()
	if *tools == "" {
		t.Skip("real writers run only under -tools DIR")
	}
}

// startScript runs a script in a writer's environment until the test ends.
func startScript(t *testing.T, writer, name string, args ...string) *script {
	t.Helper()
	needTools(t)
	cmd := exec.CommandContext(t.Context(), filepath.Join(*tools, writer, "bin", "python"), append([]string{filepath.Join("testdata", name)}, args...)...)
	cmd.Env, cmd.Stderr = append(os.Environ(), "AWS_EC2_METADATA_DISABLED=true", "RUST_BACKTRACE=0", "PYTHONDONTWRITEBYTECODE=1"), t.Output()
	in, err := cmd.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() }) // The test's context has killed it.
	return &script{t, json.NewEncoder(in), json.NewDecoder(out)}
}

// ask calls a method of the script's writer, and returns its reply.
func ask[T any](s *script, method string, args arguments) (reply T) {
	s.t.Helper()
	request := arguments{"do": method}
	maps.Copy(request, args)
	err := s.requests.Encode(request)
	if err == nil {
		err = s.replies.Decode(&reply)
	}
	if err != nil {
		s.t.Fatalf("the writer failed at %v: %v", request, err)
	}
	return reply
}

// do is ask for a method whose reply does not matter.
func (s *script) do(method string, args arguments) {
	s.t.Helper()
	ask[json.RawMessage](s, method, args)
}
