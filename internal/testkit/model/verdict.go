package model

import "fmt"

const verdict = `{"inspected":["the diff"],"findings":[%s],"conditions":[],"previous":null,"notes":null,` +
	`"summary":"A scripted summary.","error":null,"review_token":%q,"verdict":%q}`

// Approve is a script that approves whatever it is asked.
func Approve(r Request) Turn {
	return Turn{Answer: fmt.Sprintf(verdict, "", r.Token(), "APPROVED_UNCONDITIONALLY")}
}

// Reject returns a script that requires changes, with one finding on the first line of path.
func Reject(path, issue string) Script {
	finding := encode(object{
		"severity": "major", "path": path, "line": 1, "end_line": nil, "side": nil,
		"issue": issue, "evidence": "See the line.", "required_action": "Fix it.", "suggestion": nil,
	})
	return func(r Request) Turn {
		return Turn{Answer: fmt.Sprintf(verdict, finding, r.Token(), "CHANGES_REQUIRED")}
	}
}
