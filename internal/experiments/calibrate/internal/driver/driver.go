// Package driver binds the calls of NVML and of the CUDA driver that calibration needs. The libraries are loaded
// at run time, on 64-bit Linux, unless the build has the tag nodriver. Nothing here changes a GPU's settings.
//
// Each call is a field whose tag c lists its symbols, the preferred one first. The tests compare the fields'
// types, the structs and the constants with NVIDIA's headers.
package driver

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"strings"
)

// ErrAbsent is in the error for a library that cannot be loaded.
var ErrAbsent = errors.New("cannot be loaded")

// bind fills the functions of table from a library. One that the library lacks answers with the status missing,
// so that an old driver is no different from an unsupported counter.
func bind(library string, table any, missing any) error {
	handle, err := open(library)
	if err != nil {
		return fmt.Errorf("%s %w: %s", library, ErrAbsent, strings.TrimPrefix(err.Error(), library+": "))
	}
	for field, value := range reflect.ValueOf(table).Elem().Fields() {
		value.Set(reflect.MakeFunc(field.Type, func([]reflect.Value) []reflect.Value { return []reflect.Value{reflect.ValueOf(missing)} }))
		for name := range strings.SplitSeq(field.Tag.Get("c"), ",") {
			if register(value.Addr().Interface(), handle, name) {
				break
			}
		}
	}
	return nil
}

// Text returns the C string that get writes into a buffer, or nothing if get fails.
func Text[S Status | Result](get func(buffer *byte, size uint32) S) (string, S) {
	buffer := make([]byte, textSize)
	if status := get(&buffer[0], textSize); status != 0 {
		return "", status
	}
	text, _, _ := bytes.Cut(buffer, []byte{0})
	return string(text), 0
}

const textSize = 96

// Bus writes a PCI address in one form. NVML gives the domain eight digits, and CUDA four.
func Bus(text string) string {
	var domain, bus, device uint32
	if _, err := fmt.Sscanf(text, "%x:%x:%x", &domain, &bus, &device); err != nil {
		return ""
	}
	return fmt.Sprintf("%04x:%02x:%02x", domain, bus, device)
}

// meaning is a status's name in the header, and our words for it. The libraries' own can run to many lines.
type meaning struct{ name, words string }

func (m meaning) text(library string, code int32) string {
	if m.words == "" {
		return fmt.Sprintf("%s status %d", library, code)
	}
	return fmt.Sprintf("%s (%s status %d)", m.words, library, code)
}

const mismatch = "the driver and its library differ in version, as after an upgrade: reboot the machine"
