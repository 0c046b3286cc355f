package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/dowser/dowser/tpc"
)

// workshop is what all cases share: the binary under test, and the folder of things kept between runs.
type workshop struct {
	options
	dir    string
	binary string
	// version is a digest of the binary.
	version   string
	installed installation
}

func openWorkshop(ctx context.Context, o options) (*workshop, error) {
	source, err := tpc.H.CacheDir(o.scale)
	if err != nil {
		return nil, err
	}
	cache := filepath.Join(filepath.Dir(source), "benchmarks")
	w := &workshop{options: o, dir: filepath.Join(cache, fmt.Sprintf("scale-%g", o.scale))}
	if err := os.MkdirAll(w.dir, 0o755); err != nil {
		return nil, err
	}
	if w.installed = findPostgres(o.postgres); w.installed.bin == "" {
		log.Printf("%v. The cases that need it will fail", errNoPostgres)
	}
	if w.binary = o.given; w.binary == "" {
		w.binary = filepath.Join(cache, "dowser")
		if err := buildDowser(ctx, w.binary); err != nil {
			return nil, err
		}
	}
	digest := sha256.New()
	if err := readInto(digest, w.binary); err != nil {
		return nil, err
	}
	w.version = fmt.Sprintf("%.6x", digest.Sum(nil))
	return w, nil
}

func buildDowser(ctx context.Context, path string) error {
	log.Print("building dowser")
	// Without a version stamp, a commit that changes no code leaves the binary as it was.
	_, err := output(exec.CommandContext(ctx, "go", "build", "-buildvcs=false", "-o", path, "github.com/dowser/dowser/cmd/dowser"))
	return err
}

// play runs a case on a rig of its own.
func (w *workshop) play(ctx context.Context, c benchmark) ([]outcome, error) {
	scratch, err := os.MkdirTemp(w.dir, ".scratch-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	r := &rig{workshop: w, ctx: ctx, scratch: scratch}
	defer r.close()
	return c.measure(r)
}

// kept makes the folder dir, unless an earlier run did. It appears only once fill has finished.
func kept(dir string, fill func(dir string) error) error {
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	unfinished := filepath.Join(filepath.Dir(dir), ".unfinished")
	if err := errors.Join(os.RemoveAll(unfinished), os.MkdirAll(unfinished, 0o755)); err != nil {
		return err
	}
	if err := fill(unfinished); err != nil {
		return err
	}
	return os.Rename(unfinished, dir)
}

// output runs a command. Its error includes what the command printed.
func output(cmd *exec.Cmd) (string, error) {
	out, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%s: %w: %s", filepath.Base(cmd.Path), err, out)
	}
	return string(out), nil
}

func readInto(w io.Writer, path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	_, err = io.Copy(w, f)
	return err
}

// eachFile visits the files under a folder.
func eachFile(dir string, visit func(path string) error) error {
	return filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		return visit(path)
	})
}

func sizeOf(dir string) (bytes int64, err error) {
	err = eachFile(dir, func(path string) error {
		info, err := os.Stat(path)
		if err == nil {
			bytes += info.Size()
		}
		return err
	})
	return bytes, err
}

// linkTree copies a folder's contents by hard links. It is not for lakes: to Dowser, a file with a new link has changed.
func linkTree(from, to string) error {
	return eachFile(from, func(path string) error {
		target := to + strings.TrimPrefix(path, from)
		return errors.Join(os.MkdirAll(filepath.Dir(target), 0o755), os.Link(path, target))
	})
}
