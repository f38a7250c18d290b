package main

import "testing"

func TestPlace(t *testing.T) {
	s := newShell(t)
	s.run(0, `echo '{"tables": [{"name": "exam", "size": 4, "pieces": 2}, {"name": "school", "size": 3}, {"name": "type", "size": 1}],
		"nodes": [{"name": "n1", "capacity": 7}, {"name": "n2", "capacity": 2}],
		"correlation": [{"a": "exam", "b": "school", "count": 15}, {"a": "exam", "b": "type", "count": 5}]}' >p.json`)
	s.run(0, `rowfold place p.json`, "exam, school", "90.0%", "random (Sqoop)", "round robin")
	s.run(0, `rowfold place p.json --json | sed s/n2/gone/ >old.json; rowfold place p.json --from old.json`, "1 piece to move")
	s.run(1, `sed s/7/4/ p.json | rowfold place -`, "2 is missing")
	s.run(2, `rowfold place p.json --apply`, "a target on HBase")

	s.run(0, `rowfold place simulate --tables 10 --nodes 5 --capacity 1,30 --seeds 2 --svg chart.svg && head -1 chart.svg`,
		"10 tables on 5 nodes", "do not fit: capacity 1\n", "<svg")
	s.run(2, `rowfold place simulate --size 5-1`, "5 to 1")
}
