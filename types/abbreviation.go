package types

import (
	_ "embed" // for the abbreviations
	"encoding/binary"
	"strconv"
	"strings"
	"sync"
	"time"
)

//go:embed abbreviations.txt
var abbreviationsText string

// abbreviations gives the zone that each stands for, by its name in capitals.
var abbreviations = sync.OnceValue(func() map[string]func() *time.Location {
	zones := map[string]func() *time.Location{}
	for line := range strings.Lines(abbreviationsText) {
		if line[0] == '#' {
			continue
		}
		words := strings.Fields(line)
		for _, name := range words[1:] {
			zones[name] = sync.OnceValue(func() *time.Location {
				if seconds, err := strconv.Atoi(words[0]); err == nil {
					return time.FixedZone(name, seconds)
				}
				zone, _ := FindZone(words[0])
				return zone
			})
		}
	}
	return zones
})

// ZoneBehind returns the fixed offset of an abbreviation such as PST, or the zone of one whose offset has changed over time.
func ZoneBehind(abbreviation string) (*time.Location, bool) {
	load, ok := abbreviations()[strings.ToUpper(abbreviation)]
	if !ok {
		return nil, false
	}
	return load(), load() != nil
}

// AbbreviatedZone returns a zone that has, at each instant, the offset which an abbreviation then stood for.
func AbbreviatedZone(abbreviation string) (*time.Location, bool) {
	if strings.EqualFold(abbreviation, moscowTime) {
		return moscowStandard(), moscowStandard() != nil
	}
	return ZoneBehind(abbreviation)
}

// moscowTime is the only changing abbreviation that the IANA data still uses.
// Postgres gives each of the others its zone's offset, summer time included.
const moscowTime = "MSK"

// moscowStandard has only those periods of Moscow's clocks that go by that name. Each lasts until the next.
var moscowStandard = sync.OnceValue(func() *time.Location {
	moscow, ok := ZoneBehind(moscowTime)
	if !ok {
		return nil
	}
	// Package time makes a zone only from a TZif file (RFC 8536). This one has a type for each period.
	var starts, kinds, records []byte
	for at := time.Date(1902, time.January, 1, 0, 0, 0, 0, moscow); !at.IsZero() && at.Year() < 2038; _, at = at.ZoneBounds() {
		if name, offset := at.Zone(); name == moscowTime {
			starts, kinds = binary.BigEndian.AppendUint32(starts, uint32(at.Unix())), append(kinds, byte(len(kinds)))
			records = append(binary.BigEndian.AppendUint32(records, uint32(offset)), 0, 0)
		}
	}
	const countsOffset = 32
	file := append(make([]byte, 0, countsOffset), "TZif"...)[:countsOffset]
	for _, count := range []int{len(kinds), len(kinds), len(moscowTime) + 1} {
		file = binary.BigEndian.AppendUint32(file, uint32(count))
	}
	zone, _ := time.LoadLocationFromTZData(moscowTime, append(file, string(starts)+string(kinds)+string(records)+moscowTime+"\x00"...))
	return zone
})
