package provider

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/provider/process"
)

// transcript is what a CLI's output has told so far. Until it says finished, the run has failed.
type transcript struct {
	Reply
	finished bool       // the CLI's own last event reported success
	fault    *Failure   // the first thing that makes the run unusable
	trouble  string     // the last error that the CLI may have got over
	tools    []string   // that the model was offered or used, beside the view
	tried    []toolCall // calls of such tools, which the CLI may yet refuse

	mayCompact bool // as in a task, which can read its files again

	messages         []string
	partial          strings.Builder // of a message that comes in pieces
	streamsMessage   bool            // the current content block is part of a message, not a thought or a tool call
	report           func(Activity)
	onEarlierMessage func(Message) // may be nil
	forwardedCount   int           // of messages, to onEarlierMessage
	turnEnded        bool          // the model has ended its turn, so further text is a retry
}

type toolCall struct{ id, name string }

func newTranscript(req Request) *transcript {
	return &transcript{report: req.report, onEarlierMessage: req.OnEarlierMessage}
}

// say records a whole message. The last one is the answer, and prose before it in the same turn is commentary.
func (t *transcript) say(message string) {
	t.pause()
	if strings.TrimSpace(message) == "" {
		return
	}
	if last := len(t.messages) - 1; last >= t.forwardedCount && t.messages[last] != "" {
		previous := t.messages[last]
		object := compactLeadingObject(previous)
		switch {
		case message == previous || (object != "" && json.Valid([]byte(message)) && object == compactLeadingObject(message)):
			return // a CLI's result repeats the response
		case object != "" && !t.turnEnded && !strings.Contains(message, "{"):
			t.messages[last] += "\n" + message // text after the response is part of it, and may state a condition
			return
		}
		t.forwardLastMessage(!t.turnEnded && object == "")
	}
	t.messages, t.turnEnded = append(t.messages, message), false
}

// compactLeadingObject returns the JSON object that starts message, without white space, or "" if there is none.
func compactLeadingObject(message string) string {
	var value json.RawMessage
	var compact bytes.Buffer
	if json.NewDecoder(strings.NewReader(message)).Decode(&value) != nil || !isObject(value) || json.Compact(&compact, value) != nil {
		return ""
	}
	return compact.String()
}

// write records a piece of a message.
func (t *transcript) write(piece string) {
	if t.turnEnded && strings.TrimSpace(piece) != "" {
		t.beginRetry()
	}
	t.partial.WriteString(piece)
	t.report(Writing)
}

// pause ends the message that is coming in pieces.
func (t *transcript) pause() {
	if message := t.partial.String(); message != "" {
		t.partial.Reset()
		t.say(message)
	}
}

// endTurn records that the model has stopped. A tool call may still be reported for this turn.
func (t *transcript) endTurn() {
	t.pause()
	t.turnEnded = true
}

// useTool records that nothing said so far is the answer.
func (t *transcript) useTool() {
	t.pause()
	t.forwardLastMessage(true)
	t.messages = append(t.messages, "")
}

// beginRetry records that the last message, complete or not, is a response that is requested again.
func (t *transcript) beginRetry() {
	t.pause()
	t.forwardLastMessage(false)
}

func (t *transcript) forwardLastMessage(isCommentary bool) {
	if last := len(t.messages) - 1; last >= t.forwardedCount && t.messages[last] != "" && t.onEarlierMessage != nil {
		t.onEarlierMessage(Message{Text: t.messages[last], IsCommentary: isCommentary})
	}
	t.forwardedCount, t.turnEnded = len(t.messages), false
}

// fail records why the run is unusable. Without a kind, the cause's words decide it.
func (t *transcript) fail(kind Kind, cause string) {
	if t.fault == nil {
		t.fault = &Failure{Kind: cmp.Or(kind, classify(cause)), Cause: cause}
	}
}

// compacted records that the CLI replaced part of the conversation, and so of the change, with a summary.
func (t *transcript) compacted() {
	if t.mayCompact {
		return
	}
	t.fail(TooLarge, "the conversation outgrew the context window and was compacted, so the model no longer had the whole change")
}

func (t *transcript) blind() {
	t.fail(Blind, "it had not asked for the gate's tools when the model began, so the model could not read the repository")
}

// refusedView records that the CLI would not let the model use the view.
func (t *transcript) refusedView() {
	t.fail(Refused, "it refused the model's call of the gate's tools, so the model could not read the repository")
}

// usedOwn records a call of a tool that is not the view's.
func (t *transcript) usedOwn(name string) {
	t.tools = append(t.tools, cmp.Or(name, "one without a name"))
}

// began reports whether anything has come from the model.
func (t *transcript) began() bool { return len(t.messages) > 0 || t.partial.Len() > 0 }

// answer is the last message.
func (t *transcript) answer() string {
	if t.pause(); len(t.messages) == 0 {
		return ""
	}
	return t.messages[len(t.messages)-1]
}

// failure says why the run does not count, or is nil. Exit status 0 alone proves nothing.
func (t *transcript) failure(req Request, outcome process.Outcome) *Failure {
	switch {
	case t.fault != nil:
	case outcome.ExitCode != 0 || !t.finished:
		ending := "ended with " + outcome.Status
		if outcome.ExitCode == 0 {
			ending = "ended without a result"
		}
		if words := cmp.Or(t.trouble, strings.TrimSpace(outcome.Stderr)); words != "" {
			ending += ": " + words
		}
		t.fail("", ending)
	case req.View != nil && !req.View.Listed():
		t.blind()
	case len(t.tools) > 0:
		t.fail(Refused, fmt.Sprintf("the model had tools beside the gate's: %s", strings.Join(slices.Compact(slices.Sorted(slices.Values(t.tools))), ", ")))
	case t.answer() == "":
		t.fail(Crashed, "the model's answer was empty")
	}
	return t.fault
}

// finish records the CLI's word that all went well, which counts only if tokens were used.
func (t *transcript) finish(used gate.Usage) {
	t.count(used)
	if t.finished = true; used.InputTokens <= 0 {
		t.fail(Crashed, "it reported success and no tokens, so the model was not called or did not finish")
	}
}

// count records what the whole run has used.
func (t *transcript) count(used gate.Usage) {
	t.Usage = gate.Usage{
		Calls: 1, InputTokens: max(used.InputTokens, 0), CachedTokens: max(used.CachedTokens, 0),
		OutputTokens: max(used.OutputTokens, 0), CostUSD: max(used.CostUSD, 0),
	}
}

// decode reads a line of output as an event. CLIs print notices among their
// events and add fields of any type, so only a line that is not JSON is passed over.
func decode[Event any](line []byte) (event Event) {
	_ = json.Unmarshal(line, &event) // a field of another type stays empty, and empty never means success
	return event
}

func isObject(value json.RawMessage) bool { return len(value) > 0 && value[0] == '{' }

// encode writes settings as JSON.
func encode(settings object) string {
	text, _ := json.Marshal(settings) // strings, numbers and lists always encode
	return string(text)
}

// object is part of a CLI's settings file.
type object = map[string]any

// tomlString quotes text for a CLI's TOML settings, where JSON's escapes mean the same.
func tomlString(text string) string {
	quoted, _ := json.Marshal(text) // a string always encodes
	return string(quoted)
}
