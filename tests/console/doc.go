// Package console tests the HTTP door: its API against the OpenAPI document, its logins and guards, its metrics, and its pages in a browser.
package console
