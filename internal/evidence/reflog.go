package evidence

import "strings"

// reflogEntry is one move of a ref: the commit that it then pointed at, and git's description of the move.
type reflogEntry struct{ commit, action string }

// parseReflog returns the entries of ref, newest first, from lines in the format "%gD %H %gs".
func parseReflog(out, ref string) (entries []reflogEntry) {
	for _, line := range records(out, "\n") {
		if fields := strings.SplitN(line, " ", 3); len(fields) == 3 && strings.HasPrefix(fields[0], ref+"@{") {
			entries = append(entries, reflogEntry{fields[1], fields[2]})
		}
	}
	return entries
}

// followReflog returns the commits in entries that led to tip, divided at the first reset.
// It stops where the ref came from other work, and where its work became base.
func followReflog(entries []reflogEntry, tip, base string) (direct, beyondReset []string) {
	newer, list := reflogEntry{tip, "checkout:"}, &direct
	for i, entry := range entries {
		if entry.commit != newer.commit {
			if strings.HasPrefix(newer.action, "checkout:") || strings.HasPrefix(newer.action, "branch:") {
				break
			} else if strings.HasPrefix(newer.action, "reset:") {
				list = &beyondReset
			}
		}
		*list, newer = append(*list, entry.commit), entry
		isMerged := entry.commit == base && (strings.HasPrefix(entry.action, "commit") || strings.HasSuffix(entry.action, "Fast-forward"))
		if isMerged || rebasesOtherBranch(entry, entries[i+1:]) {
			break
		}
	}
	return direct, beyondReset
}

// rebasesOtherBranch reports whether entry, from HEAD's reflog, ends a rebase that started on another branch, as "git rebase main other" does.
func rebasesOtherBranch(entry reflogEntry, older []reflogEntry) bool {
	const finishMarker = "(finish): returning to refs/heads/"
	_, rebased, found := strings.Cut(entry.action, finishMarker)
	if !found {
		return false
	}
	for _, earlier := range older {
		if _, branch, found := strings.Cut(earlier.action, finishMarker); found {
			return branch != rebased
		} else if strings.HasPrefix(earlier.action, "checkout:") {
			return !strings.HasSuffix(earlier.action, " to "+rebased)
		}
	}
	return false
}
