// Package pages holds the console's static files, which browsers load as they are.
//
// js/main.js starts the console. js/pages has a module for each page, js/plan draws plans, and js/ui has the parts
// that they share. Every element is made by js/ui/dom.js, which turns strings into text nodes and never parses them.
package pages

import (
	"embed"
	"io/fs"
)

//go:embed static
var embedded embed.FS

// Files has index.html at its root, and all that it loads.
var Files, _ = fs.Sub(embedded, "static") // Sub fails only on a malformed name.
