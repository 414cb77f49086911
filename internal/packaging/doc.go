// Package packaging tests the forms in which gtwy-gate is shipped: action.yml, the image, the
// workflows, the release archives and `go install`.
package packaging
