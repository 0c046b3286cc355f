package explain

// veilNote tells why a plan has no figures.
const veilNote = "Estimates, files and indexes on other columns are left out: the role reads only some columns."

// veil removes from a node, and those below it, all that is counted in files, buckets or bytes.
// How a table is cut into files, and how large those are, depends on every column.
func (n *node) veil() {
	n.Parts, n.Buckets, n.Files, n.Skipped = 0, nil, nil, nil
	n.Excluded, n.DeletedRows, n.Head, n.Tail, n.FileBytes = 0, 0, 0, 0, 0
	if n.Seek != nil {
		n.Seek.Keys, n.Seek.Sought = 0, nil
	}
	for _, input := range n.Inputs {
		input.veil()
	}
}
