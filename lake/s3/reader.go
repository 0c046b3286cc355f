package s3

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/types"
)

// tailSize is how much of an object's end Open fetches: all of a log entry, and most Parquet footers.
const tailSize = 32 << 10

// reader reads one version of an object, with a request for each call.
type reader struct {
	ctx    context.Context
	store  *Store
	object lake.Object
	// tail is the end of the object, if Open has fetched it.
	tail []byte
}

// Open opens an object as it is now. The one request that this takes also fetches its end.
func (s *Store) Open(ctx context.Context, key string) (lake.Reader, error) {
	if *s.full(key) == "" {
		return nil, &fs.PathError{Op: "open", Path: s.Path(key), Err: fs.ErrNotExist}
	}
	r := &reader{ctx: ctx, store: s}
	out, err := send(ctx, s, (*s3.Client).GetObject, func() *s3.GetObjectInput {
		return &s3.GetObjectInput{Bucket: &s.bucket, Key: s.full(key), Range: new(fmt.Sprint("bytes=-", tailSize))}
	})
	if err != nil && statusOf(err) != http.StatusRequestedRangeNotSatisfiable { // An empty object has no range.
		return nil, s.explain(ctx, "read", key, err)
	}
	if err == nil {
		defer out.Body.Close()
		if first, size, ok := extentOf(out); ok {
			r.object = describe(key, &size, out.ETag, out.LastModified)
			if size-first <= tailSize {
				r.tail = make([]byte, size-first)
				if _, err := io.ReadFull(out.Body, r.tail); err != nil {
					r.tail = nil // ReadAt will ask again.
				}
			}
			return r, nil
		}
	}
	if r.object, err = s.Stat(ctx, key); err != nil {
		return nil, err
	}
	return r, nil
}

// Reopen opens an object as it was listed, and sends no request.
func (s *Store) Reopen(ctx context.Context, object lake.Object) lake.Reader {
	return &reader{ctx: ctx, store: s, object: object}
}

// extentOf returns where in its object a body starts, and the object's size.
func extentOf(out *s3.GetObjectOutput) (first, size int64, ok bool) {
	if out.ContentRange == nil {
		return 0, aws.ToInt64(out.ContentLength), out.ContentLength != nil
	}
	var last int64
	_, err := fmt.Sscanf(*out.ContentRange, "bytes %d-%d/%d", &first, &last, &size)
	return first, size, err == nil && 0 <= first && first <= size
}

func (r *reader) Size() int64 { return r.object.Size }

func (r *reader) Stamp() string { return r.object.Stamp }

func (r *reader) Close() error { return nil }

func (r *reader) ReadAt(p []byte, offset int64) (int, error) {
	if offset < 0 {
		return 0, &fs.PathError{Op: "read", Path: r.store.Path(r.object.Key), Err: fs.ErrInvalid}
	}
	held := p[:max(min(int64(len(p)), r.Size()-offset), 0)]
	wanted := held
	if inTail := offset - (r.Size() - int64(len(r.tail))); len(held) > 0 && inTail+int64(len(held)) > 0 {
		wanted = held[:max(-inTail, 0)]
		copy(held[len(wanted):], r.tail[max(inTail, 0):])
	}
	if err := r.fill(wanted, offset); err != nil {
		return 0, err
	}
	if len(held) < len(p) {
		return len(held), io.EOF
	}
	return len(held), nil
}

// fill reads all of p. If a body breaks off, which the SDK does not retry, it asks for the rest.
func (r *reader) fill(p []byte, offset int64) error {
	for fruitless := 0; len(p) > 0; {
		body, err := r.get(offset, int64(len(p)))
		if err != nil {
			return err
		}
		n, err := io.ReadFull(body, p)
		_ = body.Close()
		if p, offset = p[n:], offset+int64(n); n > 0 {
			continue
		}
		if fruitless++; fruitless >= r.store.client.api.Options().Retryer.MaxAttempts() {
			return r.store.explain(r.ctx, "read", r.object.Key, fmt.Errorf("the store's answer broke off: %v", err)) //nolint:errorlint // It must not pass for io.EOF.
		}
		select {
		case <-time.After(pause(fruitless)):
		case <-r.ctx.Done():
			return r.ctx.Err()
		}
	}
	return nil
}

// get returns the bytes of a range, if the object is still the one that was opened.
func (r *reader) get(offset, length int64) (io.ReadCloser, error) {
	s, key := r.store, r.object.Key
	out, err := send(r.ctx, s, (*s3.Client).GetObject, func() *s3.GetObjectInput {
		input := &s3.GetObjectInput{Bucket: &s.bucket, Key: s.full(key), Range: new(fmt.Sprintf("bytes=%d-%d", offset, offset+length-1))}
		if r.object.Stamp != "" {
			input.IfMatch = new(`"` + r.object.Stamp + `"`)
		}
		return input
	})
	if status := statusOf(err); status == http.StatusPreconditionFailed || status == http.StatusRequestedRangeNotSatisfiable {
		return nil, r.changed()
	} else if err != nil {
		return nil, s.explain(r.ctx, "read", key, err)
	}
	// Not every store heeds If-Match, or Range.
	first, size, ok := extentOf(out)
	switch stamp := describe(key, &size, out.ETag, nil).Stamp; {
	case ok && size != r.Size(), r.object.Stamp != "" && stamp != r.object.Stamp:
		err = r.changed()
	case !ok || first != offset:
		err = s.explain(r.ctx, "read", key, errors.New("the store did not send the range that was asked for"))
	default:
		return out.Body, nil
	}
	_ = out.Body.Close()
	return nil, err
}

// overwritten is a kind of fs.ErrNotExist, since the version that was opened has gone.
type overwritten struct{}

func (overwritten) Error() string { return "changed while it was being read" }

func (overwritten) Unwrap() error { return fs.ErrNotExist }

func (r *reader) changed() error {
	return types.Errorf(types.SerializationFailure, "%s %w", r.store.Path(r.object.Key), overwritten{}).WithHint("Run the statement again.")
}
