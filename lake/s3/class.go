package s3

import (
	"context"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	s3types "github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/dowser/dowser/lake"
)

var _ lake.Tiered = (*Store)(nil)

// classNames are the classes that objects are moved to.
var classNames = [...]s3types.StorageClass{
	lake.Standard: s3types.StorageClassStandard, lake.Infrequent: s3types.StorageClassStandardIa,
	lake.Archive: s3types.StorageClassGlacier, lake.Cold: s3types.StorageClassDeepArchive,
}

// storageOf takes a class that it does not know for one that can be read.
func storageOf(class s3types.StorageClass) lake.Storage {
	switch class {
	case s3types.StorageClassStandardIa, s3types.StorageClassOnezoneIa, s3types.StorageClassGlacierIr:
		return lake.Storage{Class: lake.Infrequent}
	case s3types.StorageClassGlacier:
		return lake.Storage{Class: lake.Archive}
	case s3types.StorageClassDeepArchive:
		return lake.Storage{Class: lake.Cold}
	}
	return lake.Storage{Automatic: class == s3types.StorageClassIntelligentTiering}
}

func (s *Store) describeListed(o s3types.Object) lake.Object {
	object := describe(s.relative(*o.Key), o.Size, o.ETag, o.LastModified)
	if object.Storage = storageOf(s3types.StorageClass(o.StorageClass)); o.RestoreStatus != nil {
		object.Storage.Restoring = aws.ToBool(o.RestoreStatus.IsRestoreInProgress)
		object.Storage.Restored = !object.Storage.Restoring && o.RestoreStatus.RestoreExpiryDate != nil
	}
	return object
}

func isInArchive(o s3types.Object) bool {
	return storageOf(s3types.StorageClass(o.StorageClass)).Class >= lake.Archive
}

func describeHead(key string, head *s3.HeadObjectOutput) lake.Object {
	object := describe(key, head.ContentLength, head.ETag, head.LastModified)
	object.Storage = storageOf(head.StorageClass)
	switch head.ArchiveStatus {
	case s3types.ArchiveStatusArchiveAccess:
		object.Storage.Class = lake.Archive
	case s3types.ArchiveStatusDeepArchiveAccess:
		object.Storage.Class = lake.Cold
	}
	restore := aws.ToString(head.Restore)
	object.Storage.Restoring, object.Storage.Restored = strings.Contains(restore, `ongoing-request="true"`), strings.Contains(restore, `ongoing-request="false"`)
	return object
}

var speeds = map[string]s3types.Tier{"expedited": s3types.TierExpedited, "standard": s3types.TierStandard, "bulk": s3types.TierBulk}

// Restore asks for a readable copy. One that is on its way already is no error.
func (s *Store) Restore(ctx context.Context, object lake.Object, how lake.Retrieval) error {
	request := &s3types.RestoreRequest{GlacierJobParameters: &s3types.GlacierJobParameters{Tier: speeds[how.Speed]}}
	if !object.Storage.Automatic { // Such an object comes back itself, for good.
		request.Days = &how.Days
	}
	_, err := send(ctx, s, (*s3.Client).RestoreObject, func() *s3.RestoreObjectInput {
		return &s3.RestoreObjectInput{Bucket: &s.bucket, Key: s.full(object.Key), RestoreRequest: request}
	})
	if codeOf(err) == restoreInProgress {
		return nil
	}
	return s.explain(ctx, "restore", object.Key, err)
}

// restoreInProgress is the code of the one 409 that a retry does not mend.
const restoreInProgress = "RestoreAlreadyInProgress"

// Versioned reports whether the bucket keeps an object that is written over.
func (s *Store) Versioned(ctx context.Context) (bool, error) {
	out, err := send(ctx, s, (*s3.Client).GetBucketVersioning, func() *s3.GetBucketVersioningInput {
		return &s3.GetBucketVersioningInput{Bucket: &s.bucket}
	})
	if err != nil {
		return false, s.explain(ctx, "read the versioning of", "", err)
	}
	return out.Status != "", nil // A suspended bucket still keeps the versions that it has.
}
