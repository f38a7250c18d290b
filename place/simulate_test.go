package place_test

import (
	"bytes"
	"encoding/xml"
	"math"
	"slices"
	"testing"

	"github.com/rowfold/rowfold/place"
)

func TestSimulationBeatsSqoop(t *testing.T) {
	for _, c := range []struct {
		tables, nodes     int
		capacities, unfit []float64
	}{{20, 60, []float64{1, 3, 5, 10, 25, 50}, []float64{1}}, {100, 100, []float64{2, 5, 7, 15, 30, 50}, []float64{2, 5}}} {
		e := experiment(c.tables, c.nodes)
		e.Capacities = c.capacities
		out, err := e.Run(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		if !slices.Equal(out.Unfit, c.unfit) || len(out.Points) != len(c.capacities)-len(c.unfit) {
			t.Fatalf("%d tables: %d points, and %v do not fit", c.tables, len(out.Points), out.Unfit)
		}
		var last place.Point
		for _, p := range out.Points {
			if p.Locality <= last.Locality || p.Locality < 2*p.Sqoop || math.Abs(p.Sqoop*float64(c.nodes)-1) > 0.25 {
				t.Errorf("%d tables: %+v follows %+v", c.tables, p, last)
			}
			last = p
		}
		if last.Locality < 12*last.Sqoop {
			t.Errorf("%d tables: %+v is less than 12 times Sqoop", c.tables, last)
		}
	}
}

func TestChartDrawsEachPoint(t *testing.T) {
	e := experiment(20, 60)
	e.Capacities = []float64{1, 10, 50}
	points := []place.Point{{Capacity: 10, Locality: 0.1, Sqoop: 0.02}, {Capacity: 50, Locality: 0.5, Sqoop: 0.02}}
	var svg bytes.Buffer
	if err := place.WriteChart(&svg, []*place.Outcome{{Experiment: e, Points: points}, {Experiment: e, Unfit: e.Capacities}}); err != nil {
		t.Fatal(err)
	}
	var chart struct {
		Panels []struct {
			Dots []struct {
				X float64 `xml:"cx,attr"`
				Y float64 `xml:"cy,attr"`
			} `xml:"circle"`
		} `xml:"g"`
	}
	if err := xml.Unmarshal(svg.Bytes(), &chart); err != nil {
		t.Fatal(err)
	}
	if len(chart.Panels) != 2 || len(chart.Panels[0].Dots) != 4 || len(chart.Panels[1].Dots) != 0 {
		t.Fatalf("drew %+v", chart)
	}
	if d := chart.Panels[0].Dots; d[1].X <= d[0].X || d[1].Y >= d[0].Y || d[2].Y != d[3].Y || d[2].Y <= d[0].Y {
		t.Errorf("the dots %+v are not a rising line above a flat one", d)
	}
}
