package report

import (
	"bufio"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"html/template"
	"io"
	"io/fs"
	"regexp"
	"strings"

	"dryrack.example/dryrack/internal/experiments/balance"
	"dryrack.example/dryrack/internal/version"
)

//go:embed web/*.js web/*.css web/*.html
var web embed.FS

// mark begins every report.
const mark = "<!doctype html>\n<html lang=\"en\" data-written-by=\"dryrack\">"

// half is the width of a chart, of which a row has two.
const half = 580.0

// page is one tab of a report. Its text is escaped as it is written.
type page struct {
	// Name is on its tab, and Kind says what it shows.
	Name, Kind, Title string
	Facts             []fact
	// Findings and Warnings stand above the figures, and Lists below.
	Findings, Warnings []string
	Tiles              []tile
	Timeline           *timeline
	Sections           []section
	Lists              []list
	Commands           []fact
	// Source is a file to show in full, with its name.
	Source *fact
	// Version is that of the program which made the results.
	Version string

	// These are for the overviews.
	run      *digest
	balancer *balance.Result
}

type fact struct{ Label, Text string }

type tile struct{ Label, Value, Detail string }

type list struct {
	Title string
	Items []string
}

type section struct {
	Title, Lead string
	Figures     []figure
	Tables      []table
}

type figure struct {
	SVG  template.HTML
	Wide bool
}

// table has its first Labels columns to the left, and the rest to the right. With Jobs, the first cell of each row opens that job.
type table struct {
	Caption string
	Head    []string
	Rows    [][]string
	Labels  int
	Jobs    []int
}

// drawing is one of package chart's, which escapes all of its text.
type drawing interface{ Write(io.Writer) error }

func draw(charts ...drawing) (figures []figure) {
	for _, c := range charts {
		var svg strings.Builder
		_ = c.Write(&svg) // a Builder cannot fail
		figures = append(figures, figure{SVG: template.HTML(svg.String())})
	}
	return figures
}

func (p *page) add(title, lead string, figures []figure, tables ...table) {
	if len(figures)+len(tables) > 0 {
		p.Sections = append(p.Sections, section{title, lead, figures, tables})
	}
}

func (p *page) list(title string, items []string) {
	if len(items) > 0 {
		p.Lists = append(p.Lists, list{title, items})
	}
}

// script joins the modules into one, in which their top-level names are shared. main.js, which alone acts on loading, comes last.
func script() (string, error) {
	names, err := fs.Glob(web, "web/*.js")
	var modules, last string
	for _, name := range names {
		text, _ := web.ReadFile(name) // it was just listed
		if name == "web/main.js" {
			last = string(text)
		} else {
			modules += string(text)
		}
	}
	return regexp.MustCompile(`(?m)^(import .*\n|export )`).ReplaceAllString(strings.ReplaceAll(modules+last, "\r\n", "\n"), ""), err
}

func render(to io.Writer, pages []*page) error {
	layout, err := template.ParseFS(web, "web/page.html")
	if err != nil {
		return err
	}
	code, err := script()
	if err != nil {
		return err
	}
	style, err := web.ReadFile("web/style.css")
	if err != nil {
		return err
	}
	// The browser itself then refuses any request, and any script but ours.
	sum := sha256.Sum256([]byte(code))
	policy := "default-src 'none'; style-src 'unsafe-inline'; img-src data:; script-src 'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
	out := bufio.NewWriter(to)
	_, _ = out.WriteString(mark) // Flush reports it
	err = layout.Execute(out, map[string]any{
		"Pages": pages, "Policy": policy, "Script": template.JS(code), "Style": template.CSS(style), "Version": version.String(),
	})
	if err != nil {
		return err
	}
	return out.Flush()
}
