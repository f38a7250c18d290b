package store

import (
	"bytes"
	"sort"
)

// Placement says on which region servers the rows of a store on HBase belong.
type Placement struct {
	// Servers are those that were live when it was planned, as sorted host:port.
	Servers []string `json:"servers"`
	Planned Spots    `json:"planned"`
	// Assigned is where HBase itself had put the regions.
	Assigned Spots `json:"assigned"`
}

// Spots has each table's stretches of rows in key order. The first starts at the empty key.
type Spots map[string][]Spot

// Spot is the server of the rows from Start up to the next spot's.
type Spot struct {
	Start  []byte `json:"start,omitempty"`
	Server string `json:"server"`
}

// Server returns the server of a row, or "" for a table that is not listed.
func (s Spots) Server(table string, row []byte) string {
	spots := s[table]
	if n := sort.Search(len(spots), func(i int) bool { return bytes.Compare(spots[i].Start, row) > 0 }); n > 0 {
		return spots[n-1].Server
	}
	return ""
}
