package s3test

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
)

// write answers a PUT, a copy, or a step of a multipart upload.
func (c *Classes) write(w *httptest.ResponseRecorder, r *http.Request, key string) *failure {
	// A class and encryption are never inherited: they are the request's, or the defaults.
	next := &keeping{class: cmp.Or(r.Header.Get(classHeader), Standard), encryption: http.Header{}}
	if !slices.Contains(types.StorageClass("").Values(), types.StorageClass(next.class)) {
		return fail(http.StatusBadRequest, "InvalidStorageClass", "no such class")
	}
	for name, values := range r.Header {
		if strings.HasPrefix(name, encryptionHeaders) {
			next.encryption[name] = values
			r.Header.Del(name)
		}
	}
	if etag := r.Header.Get("If-Match"); etag != "" {
		if old, _ := c.find(key); old == nil {
			return noSuchKey
		} else if old.etag != etag {
			return conditioned
		}
	}
	source, failed := c.sourceOf(r)
	if failed != nil {
		return failed
	}
	r.Header.Del(classHeader)
	r.Header.Del("If-Match")
	query := r.URL.Query()
	if source != "" && !query.Has("partNumber") {
		failed = c.copyObject(w, r, source, key, next)
	} else {
		c.bucket.Sign(r)
		c.store.ServeHTTP(w, r)
	}
	switch {
	case failed != nil || w.Code != http.StatusOK || query.Has("partNumber"):
		return failed
	case query.Has("uploads"):
		var begun struct {
			ID string `xml:"UploadId"`
		}
		_ = xml.Unmarshal(w.Body.Bytes(), &begun) // MinIO wrote it.
		c.uploads[begun.ID] = next
		return nil
	case query.Has("uploadId"):
		next = cmp.Or(c.uploads[query.Get("uploadId")], next)
	}
	if written, _ := c.find(key); written != nil {
		next.etag, c.objects[key] = written.etag, next
	}
	return nil
}

// sourceOf returns the key that a request copies, if any, or why it may not.
func (c *Classes) sourceOf(r *http.Request) (string, *failure) {
	named, _ := url.PathUnescape(r.Header.Get("X-Amz-Copy-Source"))
	_, key, copies := strings.Cut(strings.TrimPrefix(named, "/"), "/")
	if !copies {
		return "", nil
	}
	k, head := c.find(key)
	switch etag := r.Header.Get("X-Amz-Copy-Source-If-Match"); {
	case k == nil:
		return "", noSuchKey
	case etag != "" && etag != k.etag:
		return "", conditioned
	case c.unreadable(k):
		return "", wrongState
	case *head.ContentLength > c.largestCopy && !r.URL.Query().Has("partNumber"):
		return "", fail(http.StatusBadRequest, "InvalidRequest", "the source is too large for one copy")
	}
	return key, nil
}

// copyObject writes the bytes again, since MinIO would only change the metadata of an object that is copied in place.
func (c *Classes) copyObject(w http.ResponseWriter, r *http.Request, source, key string, next *keeping) *failure {
	old, head := c.find(source)
	replaces := r.Header.Get("X-Amz-Metadata-Directive") == "REPLACE"
	if source == key && !replaces && next.class == old.class && len(next.encryption) == 0 {
		return fail(http.StatusBadRequest, "InvalidRequest", "a copy in place must change something")
	}
	put := &s3.PutObjectInput{Bucket: new(BucketName), Key: &key, Metadata: head.Metadata, ContentType: head.ContentType, CacheControl: head.CacheControl}
	if replaces {
		put.Metadata, put.ContentType, put.CacheControl = map[string]string{}, given(r, "Content-Type"), given(r, "Cache-Control")
		for name := range r.Header {
			if own, ok := strings.CutPrefix(name, "X-Amz-Meta-"); ok {
				put.Metadata[own] = r.Header.Get(name)
			}
		}
	}
	if err := c.rewrite(r, source, put, c.newETags && !strings.Contains(old.etag, "-")); err != nil {
		return fail(http.StatusInternalServerError, "InternalError", err.Error())
	}
	_, head = c.find(key)
	_, _ = fmt.Fprintf(w, "<CopyObjectResult><ETag>%s</ETag><LastModified>%s</LastModified></CopyObjectResult>", *head.ETag, head.LastModified.Format(time.RFC3339))
	return nil
}

func given(r *http.Request, header string) *string {
	if value := r.Header.Get(header); value != "" {
		return &value
	}
	return nil
}

// rewrite puts the bytes and tags of a source. As one part of an upload, they get another ETag than when they are put whole.
func (c *Classes) rewrite(r *http.Request, source string, put *s3.PutObjectInput, asPart bool) error {
	ctx, client := c.bucket.t.Context(), c.bucket.Client
	data, err := c.bucket.Get(source)
	if err != nil {
		return err
	}
	if put.Tagging = given(r, "X-Amz-Tagging"); r.Header.Get("X-Amz-Tagging-Directive") != "REPLACE" {
		tagged, err := client.GetObjectTagging(ctx, &s3.GetObjectTaggingInput{Bucket: put.Bucket, Key: &source})
		if err != nil {
			return err
		}
		tags := url.Values{}
		for _, tag := range tagged.TagSet {
			tags.Set(*tag.Key, *tag.Value)
		}
		put.Tagging = new(tags.Encode())
	}
	if put.Body = bytes.NewReader(data); !asPart {
		_, err := client.PutObject(ctx, put)
		return err
	}
	begun, err := client.CreateMultipartUpload(ctx, &s3.CreateMultipartUploadInput{
		Bucket: put.Bucket, Key: put.Key, Metadata: put.Metadata, ContentType: put.ContentType, CacheControl: put.CacheControl, Tagging: put.Tagging,
	})
	if err != nil {
		return err
	}
	part, err := client.UploadPart(ctx, &s3.UploadPartInput{Bucket: put.Bucket, Key: put.Key, UploadId: begun.UploadId, PartNumber: aws.Int32(1), Body: put.Body})
	if err != nil {
		return err
	}
	_, err = client.CompleteMultipartUpload(ctx, &s3.CompleteMultipartUploadInput{
		Bucket: put.Bucket, Key: put.Key, UploadId: begun.UploadId,
		MultipartUpload: &types.CompletedMultipartUpload{Parts: []types.CompletedPart{{PartNumber: aws.Int32(1), ETag: part.ETag}}},
	})
	return err
}
