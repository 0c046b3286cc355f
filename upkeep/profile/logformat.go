package profile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/dowser/dowser/lake"
)

const (
	logTimeLayout = "02/Jan/2006:15:04:05 -0700"
	// maxLogLine is far above what S3's limits on keys and headers allow.
	maxLogLine = 1 << 16
)

// logLine matches a record of an S3 server access log: the owner, bucket, time, address, requester, request ID, operation, key, request line,
// status, error code and four numbers. The rest has the user agent. Quotes within a field are not escaped, and AWS may add fields at the end.
var logLine = regexp.MustCompile(`^\S+ (\S+) \[([^\]]+)\] (\S+) (\S+) \S+ ([A-Z0-9]+\.\S+) (\S+) (?:".*?"|-) (\d{3}|-) \S+(?: (?:\d+|-)){4} ((?:"|-).*)$`)

// readOperations send an object's contents. The copies that move it to another storage class are not among them.
var readOperations = []string{"REST.GET.OBJECT", "WEBSITE.GET.OBJECT", "REST.POST.SELECT"}

// request is another engine's read of an object.
type request struct {
	// client is the requester and its address.
	client string
	at     time.Time
	// addresses are the URLs that its key may stand for, the likelier first.
	addresses []string
}

// readLog visits the reads in a log. The problem, if any, tells of the lines that are no records.
func readLog(log io.Reader, visit func(request) error) (problem string, _ error) {
	lines, malformed := bufio.NewReaderSize(log, maxLogLine), 0
	for number, ended := 1, false; !ended; number++ {
		line, err := lines.ReadSlice('\n')
		r, fault := parseLogLine(string(bytes.TrimSpace(line)))
		for ; errors.Is(err, bufio.ErrBufferFull); _, err = lines.ReadSlice('\n') {
			r, fault = nil, fmt.Errorf("it is longer than %d bytes", maxLogLine)
		}
		if ended = errors.Is(err, io.EOF); err != nil && !ended {
			return "", err
		}
		if fault != nil {
			if malformed++; malformed == 1 {
				problem = fmt.Sprintf("line %d is not counted: %v", number, fault)
			}
		} else if r != nil {
			if err := visit(*r); err != nil {
				return "", err
			}
		}
	}
	if malformed > 1 {
		problem += fmt.Sprintf(" (and %d more)", malformed-1)
	}
	return problem, nil
}

// parseLogLine returns nil for a line that tells of no read, or of one by Dowser.
func parseLogLine(line string) (*request, error) {
	if line == "" {
		return nil, nil
	}
	fields := logLine.FindStringSubmatch(line)
	if fields == nil || strings.ContainsRune(line, '\r') { // That would hide further records in the last field.
		return nil, errors.New("it is not a record of an S3 server access log")
	}
	bucket, written, remote, requester, operation, key, status, rest := fields[1], fields[2], fields[3], fields[4], fields[5], fields[6], fields[7], fields[8]
	at, err := time.Parse(logTimeLayout, written)
	if err != nil {
		return nil, fmt.Errorf("its time %.40q is not like %s", written, logTimeLayout)
	}
	// 304 is a cache's check of its copy.
	if !slices.Contains(readOperations, operation) || status[0] != '2' && status != "304" || strings.Contains(rest, " "+lake.UserAgent) {
		return nil, nil
	}
	once, err := url.PathUnescape(strings.TrimPrefix(key, "/"))
	if err != nil {
		return nil, errors.New("its key is not URL-encoded")
	}
	// AWS documents one encoding. Its logs have that of the request's path beneath it, in which + may be a space.
	r := &request{client: requester + " " + remote, at: at}
	for _, unescape := range []func(string) (string, error){url.PathUnescape, url.QueryUnescape} {
		if twice, err := unescape(once); err == nil {
			r.addresses = append(r.addresses, "s3://"+bucket+"/"+twice)
		}
	}
	r.addresses = slices.Compact(append(r.addresses, "s3://"+bucket+"/"+once))
	return r, nil
}
