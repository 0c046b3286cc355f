// Package s3 is a lake.Store on Amazon S3, or a store that speaks its protocol.
//
// It needs two things of the store: that a listing or a read sees every write that
// has ended, and that If-None-Match lets one writer have a key. The second is
// tried out before the first write.
package s3

import (
	"cmp"
	"context"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsmiddleware "github.com/aws/aws-sdk-go-v2/aws/middleware"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go/logging"

	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/types"
)

const (
	// Scheme starts the URL of a bucket.
	Scheme = "s3://"

	// defaultRegion suits stores that have none. Amazon answers it with the right one.
	defaultRegion = "us-east-1"
	// defaultAttempts is how often a request is sent, unless AWS_MAX_ATTEMPTS says otherwise.
	defaultAttempts = 5
	// A pause between attempts is at most firstPause, doubled for each one that failed, and never above longestPause.
	firstPause, longestPause = 100 * time.Millisecond, 5 * time.Second
	idleConnections          = 128
)

// Client reaches buckets with the AWS SDK's usual settings, which it reads when it is first asked for one.
// Its zero value is ready, and it is safe for concurrent use.
type Client struct {
	once sync.Once
	api  *s3.Client
	err  error
	// regions holds, by bucket, the region that the store has named in place of the configured one.
	regions sync.Map
	// isMinIO is set once the store has named itself so.
	isMinIO atomic.Bool
	// archives holds the buckets in which an archived object has been listed.
	archives sync.Map
	// largestCopy, unless zero, replaces the constant.
	largestCopy int64
}

var bucketName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{1,254}$`)

// Open returns the Store at s3://bucket/prefix, and sends no request. The prefix is taken as it stands, with no escapes.
func (c *Client) Open(url string) (*Store, error) {
	rest, ok := strings.CutPrefix(url, Scheme)
	bucket, prefix, _ := strings.Cut(rest, "/")
	if prefix = strings.TrimRight(prefix, "/"); !ok || !bucketName.MatchString(bucket) || prefix != clean(prefix) {
		return nil, types.Errorf(types.InvalidParameterValue, "%q is not of the form s3://bucket/prefix", url).
			WithHint(`No part of the prefix may be empty, "." or "..".`)
	}
	if c.once.Do(c.configure); c.err != nil {
		return nil, c.err
	}
	return &Store{client: c, bucket: bucket, prefix: prefix}, nil
}

func (c *Client) configure() {
	transport := awshttp.NewBuildableClient().WithTransportOptions(func(t *http.Transport) {
		t.DialContext, t.MaxIdleConns, t.MaxIdleConnsPerHost = dial, idleConnections, idleConnections
	})
	cfg, err := config.LoadDefaultConfig(context.Background(), config.WithHTTPClient(transport), config.WithLogger(logging.Nop{}))
	if err != nil {
		c.err = types.Errorf(types.InvalidParameterValue, "could not load the AWS settings: %w", err)
		return
	}
	cfg.Region = cmp.Or(cfg.Region, defaultRegion)
	cfg.Credentials = namedCredentials{cfg.Credentials}
	c.api = s3.NewFromConfig(cfg, func(o *s3.Options) {
		o.APIOptions = append(o.APIOptions, awsmiddleware.AddUserAgentKey(lake.UserAgent))
		o.UsePathStyle = o.BaseEndpoint != nil
		// Many stores know only Content-MD5, which every upload carries.
		o.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
		o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
		o.Retryer = retry.NewStandard(func(r *retry.StandardOptions) {
			r.MaxAttempts, r.RateLimiter = cmp.Or(cfg.RetryMaxAttempts, defaultAttempts), ratelimit.None
			r.Backoff = retry.BackoffDelayerFunc(func(attempt int, _ error) (time.Duration, error) { return pause(attempt), nil })
			r.Retryables = append([]retry.IsErrorRetryable{retry.IsErrorRetryableFunc(worthRetrying)}, r.Retryables...)
		})
	})
}

// send makes a request of a store's bucket, with retries, and once more if the bucket turns out to be in another region.
func send[In, Out any](ctx context.Context, s *Store, operation func(*s3.Client, context.Context, *In, ...func(*s3.Options)) (*Out, error), input func() *In) (*Out, error) {
	c := s.client
	region := c.api.Options().Region
	if known, ok := c.regions.Load(s.bucket); ok {
		region = known.(string)
	}
	inRegion := func(o *s3.Options) { o.Region = region }
	out, err := operation(c.api, ctx, input(), inRegion)
	if named := regionIn(err); named != "" && named != region {
		region = named
		c.regions.Store(s.bucket, region)
		return operation(c.api, ctx, input(), inRegion)
	}
	return out, err
}
