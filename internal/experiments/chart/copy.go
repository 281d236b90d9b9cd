package chart

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// Copy writes out again a chart that was stored, for a page that holds it inline. It refuses whatever this package
// does not draw, so a file from elsewhere can bring no script or link.
func Copy(to io.Writer, svg []byte) error {
	elements := []string{"svg", "title", "rect", "path", "text"}
	attributes := strings.Fields("xmlns role width height viewBox font-family font-size font-weight text-anchor transform " +
		"x y d fill fill-opacity stroke stroke-width stroke-dasharray stroke-linejoin")
	var out bytes.Buffer
	for decoder := xml.NewDecoder(bytes.NewReader(svg)); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			_, err = out.WriteTo(to)
			return err
		} else if err != nil {
			return err
		}
		switch t := token.(type) {
		case xml.StartElement:
			if !slices.Contains(elements, t.Name.Local) {
				return fmt.Errorf("it has an element %q, which is in no chart of dryrack's", t.Name.Local)
			}
			out.WriteString("<" + t.Name.Local)
			for _, a := range t.Attr {
				if !slices.Contains(attributes, a.Name.Local) || strings.Contains(strings.ToLower(a.Value), "url") {
					return fmt.Errorf("it has an attribute %q, which is in no chart of dryrack's", a.Name.Local)
				}
				fmt.Fprintf(&out, ` %s="%s"`, a.Name.Local, escaped(a.Value))
			}
			out.WriteString(">")
		case xml.EndElement:
			out.WriteString("</" + t.Name.Local + ">")
		case xml.CharData:
			out.WriteString(escaped(strings.TrimSpace(string(t))))
		}
	}
}
