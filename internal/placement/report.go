package placement

import (
	"github.com/rowfold/rowfold/place"
)

// Report compares where a target's regions are with where they belong. Costs are bytes times logged statements.
type Report struct {
	// Placement is the server of each region as hbase:meta has it, and Score says how good that is.
	Placement place.Placement `json:"placement"`
	place.Score
	// Planned is the score of the plan, and Assigned that of the servers that HBase itself had chosen.
	Planned  place.Score `json:"planned"`
	Assigned place.Score `json:"hbase_assignment"`
	// BlockLocality is HBase's own figure: the share of the regions' bytes that HDFS keeps on their servers' hosts.
	// It is nil while no region has a file.
	BlockLocality *float64 `json:"block_locality"`

	Servers []Server `json:"servers"`
	Regions []Region `json:"regions"`
	// Drift lists the regions that are not on their planned servers, and Moved those that were just brought there.
	Drift []Region `json:"drift"`
	Moved []Region `json:"moved"`
	// Compacting counts the regions that were just queued for a compaction because their blocks are remote.
	Compacting int `json:"compacting"`
	// NewPlan says that the plan was made in this run.
	NewPlan bool `json:"new_plan"`
}

// Server is a region server's part of the target.
type Server struct {
	Name    string `json:"name"`
	Regions int    `json:"regions"`
	Bytes   int64  `json:"bytes"`
}

// Region is a region of a target table.
type Region struct {
	Table string `json:"table"`
	// Name is the encoded name, which the HBase shell's move takes.
	Name    string `json:"name"`
	Start   string `json:"start"`
	Bytes   int64  `json:"bytes"`
	Server  string `json:"server"`
	Planned string `json:"planned"`
}

func (s *survey) describe(t *table, r region) Region {
	return Region{
		Table: t.name, Name: r.EncodedName(), Start: string(r.Start), Bytes: r.size,
		Server: r.Server.Address(), Planned: s.serverOf(s.Manifest.Placement.Planned, t.name, r.Start),
	}
}

func (s *survey) report() (_ *Report, err error) {
	report := &Report{Placement: place.Placement{}, Drift: []Region{}, Moved: []Region{}}
	loads := map[string]Server{}
	var stored, local float64
	for _, t := range s.tables {
		for _, r := range t.regions {
			described := s.describe(t, r)
			report.Regions = append(report.Regions, described)
			report.Placement[t.name] = append(report.Placement[t.name], described.Server)
			if described.Server != described.Planned {
				report.Drift = append(report.Drift, described)
			}
			load := loads[described.Server]
			loads[described.Server] = Server{Regions: load.Regions + 1, Bytes: load.Bytes + r.size}
			if r.Files > 0 {
				stored, local = stored+float64(r.size), local+float64(r.size)*r.Locality
			}
		}
	}
	for _, name := range s.serverNames() {
		report.Servers = append(report.Servers, Server{name, loads[name].Regions, loads[name].Bytes})
	}
	if stored > 0 {
		report.BlockLocality = new(local / stored)
	}
	if report.Score, err = s.score(s.today); err != nil {
		return nil, err
	}
	if report.Planned, err = s.score(s.Manifest.Placement.Planned); err != nil {
		return nil, err
	}
	report.Assigned, err = s.score(s.Manifest.Placement.Assigned)
	return report, err
}
