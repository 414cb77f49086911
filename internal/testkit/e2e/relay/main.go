// Relay is a command reviewer for tests. It posts its prompt to the URL that
// it is given, and answers with what comes back.
package main

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"strconv"
)

func main() {
	status, err := relay(os.Args[1])
	if err != nil {
		fmt.Fprintln(os.Stderr, "relay:", err)
		status = 1
	}
	os.Exit(status)
}

func relay(url string) (status int, err error) {
	request, err := http.NewRequest(http.MethodPost, url, os.Stdin)
	if err != nil {
		return 0, err
	}
	request.Header.Set("View", os.Getenv("GTWY_GATE_VIEW_URL"))
	request.Header.Set("Model", os.Getenv("GTWY_GATE_MODEL"))
	response, err := new(http.Transport).RoundTrip(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	if _, err := io.Copy(os.Stdout, response.Body); err != nil {
		return 0, err
	}
	fmt.Fprint(os.Stderr, response.Header.Get("Stderr"))
	return strconv.Atoi(response.Header.Get("Exit"))
}
