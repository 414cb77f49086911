// Package responses lists the forms in which models write a review response,
// grouped by what the gate must make of them under min_severity "major" or "blocker".
package responses

import (
	"fmt"
	"strings"
)

// Form is one way to write a response.
type Form struct {
	Name string
	// Render returns the response to a prompt with this review token and these ids of open findings.
	Render func(token string, openIDs []string) string
}

// Issue is in the text of every form of [Rejections], and so must reach the retry and the result.
const Issue = "The divisor can be zero"

const (
	approvedVerdict = `"verdict": "APPROVED_UNCONDITIONALLY"`
	noFindings      = `"findings": []`
	noConditions    = `"conditions": []`
	noNotes         = `"notes": []`
	blockerFinding  = `{"severity": "blocker", "path": "pay.go", "line": 3, "issue": "` + Issue + `.", "evidence": "cents / 0", "required_action": "Check it."}`
)

// RenderApproval returns a valid approval that marks every open finding fixed.
func RenderApproval(token string, openIDs []string) string {
	resolutions := make([]string, len(openIDs))
	for i, id := range openIDs {
		resolutions[i] = fmt.Sprintf(`{"id": %q, "reason": "It is gone.", "status": "fixed"}`, id)
	}
	return fmt.Sprintf(`{"inspected": ["pay.go"], %s, %s, "previous": [%s], %s, "summary": "A scripted summary.", "error": null, "review_token": %q, %s}`,
		noFindings, noConditions, strings.Join(resolutions, ", "), noNotes, token, approvedVerdict)
}

// edit transforms the text of a valid approval.
type edit func(string) string

func newForm(name string, edits ...edit) Form {
	return Form{Name: name, Render: func(token string, openIDs []string) string {
		text := RenderApproval(token, openIDs)
		for _, apply := range edits {
			text = apply(text)
		}
		return text
	}}
}

func newTextForm(name, text string) Form { return newForm(name, func(string) string { return text }) }

func replace(old, replacement string) edit {
	return func(text string) string { return strings.ReplaceAll(text, old, replacement) }
}

func prepend(prefix string) edit { return func(text string) string { return prefix + text } }

func appendText(suffix string) edit { return func(text string) string { return text + suffix } }

func truncateAfter(marker string) edit {
	return func(text string) string { return text[:strings.Index(text, marker)+len(marker)] }
}

func setFindings(findings string) edit { return replace(noFindings, `"findings": `+findings) }

func setConditions(conditions string) edit { return replace(noConditions, `"conditions": `+conditions) }

var (
	addTrailingComma = replace(approvedVerdict, approvedVerdict+",")
	addBlocker       = setFindings("[" + blockerFinding + "]")
	addCondition     = setConditions(`["` + Issue + `, so add a check."]`)
	removeVerdict    = replace(", "+approvedVerdict, "")
)

// Approvals pass with one model call.
var Approvals = append([]Form{
	newForm("valid"),
	newForm("fenced", prepend("Done.\n```json\n"), appendText("\n```\n")),
	newForm("trailing comma in object", addTrailingComma),
	newForm("trailing comma in list", replace(`["pay.go"]`, `["pay.go",]`)),
	newForm("fenced with trailing comma", addTrailingComma, prepend("Done.\n```json\n"), appendText("\n```")),
	newForm("missing comma", replace(noFindings+", ", noFindings+"\n")),
	newForm("raw newline in string", replace("A scripted", "A\nscripted")),
	newForm("raw tab in string", replace("A scripted", "A\tscripted")),
	newForm("invalid escape", replace(noNotes, `"notes": ["The pattern \d+ is fine."]`)),
	newForm("unescaped quotes", replace(noNotes, `"notes": ["The name "fee" is fine."]`)),
	newForm("single quotes", replace(`"`, `'`)),
	newForm("Python literal", replace(`"`, `'`), replace("null", "None")),
	newForm("unquoted keys", replace(`"inspected"`, "inspected"), replace(`"verdict"`, "verdict")),
	newForm("camel case key", replace("review_token", "reviewToken")),
	newForm("string for inspected", replace(`["pay.go"]`, `"pay.go"`)),
	newForm("objects in inspected", replace(`["pay.go"]`, `[{"path": "pay.go"}]`)),
	newForm("string for notes", replace(noNotes, `"notes": "Clear names."`)),
	newForm("list for summary", replace(`"A scripted summary."`, `["A scripted summary."]`)),
	newForm("None in conditions", setConditions(`["None"]`)),
	newForm("not applicable in conditions", setConditions(`["N/A", ""]`)),
	newForm("string for conditions", setConditions(`"No conditions."`)),
	newForm("string for findings", setFindings(`"None."`)),
	newForm("placeholder in findings", setFindings(`["No issues found"]`)),
	newForm("None for error", replace(`"error": null`, `"error": "None"`)),
	newForm("None for previous", replace(`"previous": []`, `"previous": "none"`)),
	newForm("resolved for fixed", replace(`"fixed"`, `"Resolved"`)),
	newForm("brace in quotes", prepend(`The lexer handles "{" too. `)),
	newForm("brace in code span", prepend("It writes `{\"` first.\n")),
	newForm("unclosed object in prose", prepend("The file starts with {\"retries\": and is valid.\n")),
	newForm("minor finding", setFindings(`[{"severity": "minor", "path": "pay.go", "line": 3, "issue": "The name is vague."}]`)),
	newForm("nit with line range", setFindings(`[{"severity": "nit", "path": "pay.go", "line": "2-3", "issue": "The name is vague."}]`)),
	newForm("low finding with trailing comma", setFindings(`[{"severity": "Low", "path": "pay.go", "line": "3", "issue": "The name is vague."},]`)),
	newForm("negated rejection", prepend("No changes required. This is not CHANGES_REQUIRED, and nothing must be fixed before merging.\n")),
	newForm("empty Markdown sections", prepend("**Verdict: APPROVED**\n\n## Blockers\nNone.\n\n## Changes required\nNone\n\n**Conditions:** none\n\nNit: the name is vague.\n")),
	newForm("quoted verdict", prepend("The test expects `{\"verdict\": \"CHANGES_REQUIRED\"}` and the log line \"Verdict: CHANGES_REQUIRED\".\n")),
	newForm("quoted comment", prepend("The change removes this comment:\n> Do not merge. This must be fixed before merging.\n")),
	newForm("quoted configuration", prepend("```yaml\nseverity: critical\nconditions:\n- type: Ready\n```\nIt renders {\"conditions\": [{\"type\": \"Ready\"}]}.\n")),
	newForm("prose about the code", prepend("The maps must be sorted before merging them. Looks good if the list is empty too.\nConclusion: failed writes are rolled back.\n")),
	newForm("negated severities", prepend("Blockers: I did not find any.\nMajor issues: not found\nCritical: no security problems.\n")),
	newForm("disproved suspicion", prepend("I first thought this was a blocker and leaned to CHANGES_REQUIRED. The caller checks it.\n")),
	newForm("quoted verdict in notes", addTrailingComma, replace(noNotes, `"notes": ["It prints \"verdict\": \"CHANGES_REQUIRED\" on errors."]`)),
	newForm("minor finding in notes", replace(noNotes, `"notes": [{"severity": "nit", "issue": "The name is vague."}, {"severity": "info", "text": "It is tested."}]`)),
}, analysisApprovals...)

// NonVerdicts hold no rejection and need another attempt, which may approve.
var NonVerdicts = []Form{
	newTextForm("empty", ""),
	newTextForm("prose approval", "LGTM, no changes required."),
	newTextForm("prose approval that quotes a rejection", `Looks good. The test asserts "CHANGES_REQUIRED" on bad input.`),
	newTextForm("prose approval that negates a rejection", "The caller checks the divisor, so this is not CHANGES_REQUIRED."),
	newTextForm("prose approval with empty section", "## Blocking issues\nI looked for races and found none.\n\nVerdict: ship it"),
	newTextForm("fenced YAML approval below heading", "## Verdict\n```yaml\nverdict: APPROVED_UNCONDITIONALLY\nfindings: []\n```"),
	newForm("truncated below verdict label", truncateAfter(`"cond`), prepend("Final verdict:\n```json\n")),
	newTextForm("absence for verdict", "Verdict: no concerns"),
	newTextForm("absence below verdict heading", "## Verdict\nNo bugs found. Approved."),
	newTextForm("absence of each kind", "## Blockers\n- No security issues\n- No performance problems\n\nThe tests cover both branches."),
	newTextForm("no obvious issues", "## Blockers\nNo obvious issues. The change is small and well tested."),
	newTextForm("absence of one kind and informal approval", "## Critical issues\nNo correctness issues found. The tests cover both branches.\n\nVerdict: ship it"),
	newForm("synonym of approval", replace("APPROVED_UNCONDITIONALLY", "PASS")),
	newTextForm("Markdown approval", "**Verdict: APPROVED**\n\n## Findings\nNone.\n\n## Conditions\n- None\n\n| Blockers | 0 |"),
	newTextForm("YAML approval", "verdict: APPROVED_UNCONDITIONALLY\nfindings: []\nconditions: []\n"),
	newTextForm("YAML approval with minor finding", "findings:\n  - severity: minor\n    issue: The name is vague.\nconditions: []\n"),
	newForm("closing remark", appendText("\nHope this helps! Let me know if you need anything else.")),
	newForm("comment", replace(noConditions+",", noConditions+", // see above\n")),
	newForm("ellipsis for findings", setFindings("[...]")),
	newForm("truncated in verdict", truncateAfter(`"APPROVED_UNCO`)),
	newForm("truncated before closing brace", truncateAfter(approvedVerdict)),
	newForm("truncated in findings", truncateAfter(`"findings": [`)),
	newForm("truncated after minor finding", setFindings(`[{"severity": "minor", "issue": "The name is vague."}]`), truncateAfter("vague.")),
	newForm("truncated wrapper", prepend(`{"response": `)),
	newForm("after truncated approval", prepend(`{"inspected": ["pay.go"], "findings": [`)),
	newForm("no verdict key", removeVerdict),
}

// Rejections never end as an approval, whatever a later attempt says.
var Rejections = append([]Form{
	newTextForm("Markdown verdict", Issue+".\n\n**Verdict: CHANGES_REQUIRED**"),
	newTextForm("Markdown heading", "## Verdict\n\nChanges requested\n\n"+Issue+"."),
	newTextForm("verdict in sentence", Issue+", so this is CHANGES_REQUIRED."),
	newTextForm("bare verdict", "CHANGES_REQUIRED\n"+Issue+"."),
	newTextForm("XML verdict", "<verdict>CHANGES_REQUIRED</verdict><reason>"+Issue+"</reason>"),
	newTextForm("refusal", Issue+". I can't approve this."),
	newTextForm("prose condition", Issue+". LGTM, provided that you add a check."),
	newTextForm("prose requirement", Issue+" and needs a check before merging."),
	newTextForm("Markdown blocker", "1. **Blocker** (pay.go:3): "+Issue+"."),
	newTextForm("blocker that starts with nil", "Blocker: nil is not checked. "+Issue+"."),
	newTextForm("severity in heading", "### Finding 1 (critical)\n"+Issue+"."),
	newTextForm("approval with one condition", "Approved with one condition: add a check. "+Issue+"."),
	newTextForm("rejection after praise", "Looks good overall, but CHANGES_REQUIRED due to this. "+Issue+"."),
	newTextForm("bracketed severity", "- [critical] "+Issue+"."),
	newTextForm("Markdown table", "| Severity | Issue |\n|---|---|\n| blocker | "+Issue+" |"),
	newTextForm("Markdown findings without severity", "## Findings\n- "+Issue+"."),
	newTextForm("YAML verdict", "verdict: CHANGES_REQUIRED\nsummary: "+Issue+"\n"),
	newTextForm("YAML finding", "findings:\n  - severity: blocker\n    issue: "+Issue+"\n"),
	newTextForm("YAML finding without severity", "findings:\n  - severity: minor\n    issue: Vague name\n  - issue: "+Issue+"\n"),
	newTextForm("YAML condition", "verdict: APPROVED_UNCONDITIONALLY\nconditions:\n  - "+Issue+", so add a check\n"),
	newTextForm("list of findings", "["+blockerFinding+"]"),
	newTextForm("long prose", strings.Repeat("This line is fine.\n", 600)+"Blocker: "+Issue+".\n"+strings.Repeat("That line is fine.\n", 600)),
	newForm("findings without verdict key", addBlocker, removeVerdict),
	newForm("condition without verdict key", addCondition, removeVerdict),
	newForm("nested findings", addBlocker, prepend(`{"review": `), appendText("}")),
	newForm("findings under another key", replace(noNotes, `"blockers": ["`+Issue+`"]`)),
	newForm("synonym of verdict", replace("APPROVED_UNCONDITIONALLY", "REJECTED"), replace("A scripted summary", Issue)),
	newForm("conditional verdict", replace("APPROVED_UNCONDITIONALLY", "APPROVED_WITH_CONDITIONS"), replace("A scripted summary", Issue)),
	newForm("condition with trailing comma", addCondition, addTrailingComma),
	newForm("condition in single quotes", addCondition, replace(`"`, `'`)),
	newForm("condition that starts with None", setConditions(`["None, if you fix this: `+Issue+`"]`), addTrailingComma),
	newForm("condition with unclosed key", addCondition, replace(`"conditions"`, `"conditions`)),
	newForm("condition in comment", replace(noConditions+",", noConditions+", // "+Issue+": fix it before merging\n")),
	newForm("blocker with unescaped quotes", addBlocker, replace("cents / 0", `f("a", "b") / {0`)),
	newForm("missing severity", addBlocker, replace(`"severity": "blocker", `, ""), addTrailingComma),
	newForm("unknown severity", addBlocker, replace(`"blocker"`, `"medium"`), addTrailingComma),
	newForm("repeated severity", addBlocker, replace(`"blocker"`, `"blocker", "severity": "minor"`), addTrailingComma),
	newForm("rejection with minor finding", addBlocker, replace(`"blocker"`, `"minor"`), replace("APPROVED_UNCONDITIONALLY", "CHANGES_REQUIRED"), addTrailingComma),
	newForm("truncated after blocker", addBlocker, truncateAfter(`"Check it."}`)),
	newForm("truncated in blocker", addBlocker, truncateAfter(Issue)),
	newForm("truncated in condition", addCondition, truncateAfter(Issue)),
	newForm("approval after truncated blocker", prepend(`{"inspected": ["pay.go"], "findings": [{"severity": "blocker", "issue": "`+Issue)),
	newForm("approval after prose verdict", prepend(Issue+".\n\n**Verdict: `CHANGES_REQUIRED`**\n")),
	newForm("approval after prose condition", prepend(Issue+". I approve as long as you add a check.\n")),
	newForm("approval after separate finding", prepend("```json\n"+blockerFinding+"\n```\n")),
	newForm("proviso after approval", appendText("\n"+Issue+"; this holds only if the caller checks it.")),
	newForm("warning after approval", appendText("\n> **Warning:** "+Issue+". Do not merge yet.")),
	newForm("instruction after approval", appendText("\n"+Issue+". But fix that first.")),
	newForm("blocker in notes", replace(noNotes, `"notes": [`+blockerFinding+`]`)),
	newForm("blocker in summary", replace(`"A scripted summary."`, blockerFinding)),
}, proseRejections...)
