package policy

import "errors"

// Feedback is the "kind" of a policy file that holds feedback laws, which package dp reads.
const Feedback = "feedback"

// ErrFeedback is returned for such a file.
var ErrFeedback = errors.New("it is a feedback policy, which has no fixed control sequences; planner evaluate, planner reach and the Go package dp can run it")
