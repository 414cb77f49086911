package provider

// Kind sorts failures by what can be done about them.
type Kind string

// The kinds that asking again does not cure.
const (
	NotInstalled Kind = "not installed"
	NotLoggedIn  Kind = "not logged in"
	OutOfQuota   Kind = "out of quota"
	TooLarge     Kind = "too large"
	Refused      Kind = "refused" // any other lasting fault
)

// The kinds that may pass.
const (
	Unavailable Kind = "unavailable" // a rate limit, a server's error or the network
	Crashed     Kind = "crashed"     // an end without a known cause
	Blind       Kind = "blind"       // the reviewer did not get its view
	Hung        Kind = "hung"
)

// retries is how often each kind is tried again for one question.
var retries = map[Kind]int{Unavailable: 5, Crashed: 2, Blind: 2, Hung: 1}

// Failure is why an attempt gave no usable answer.
type Failure struct {
	Kind  Kind
	Cause string // the program's exact words, with keys redacted
	Hint  string // the next step, if one is known

	spent bool // its attempts are used up, also for a retry around the one that gave up
}

func (f *Failure) Error() string {
	if f.Hint == "" {
		return f.Cause
	}
	return f.Cause + "\nhint: " + f.Hint
}

// Passing reports whether another attempt may go better.
func (f *Failure) Passing() bool { return retries[f.Kind] > 0 }
