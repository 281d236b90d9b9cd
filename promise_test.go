package dryrack_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/internal/listing"
)

// eachFile parses every Go file that is not a test, and gives it to use with its folder.
func eachFile(t *testing.T, use func(folder string, file *ast.File)) {
	require.NoError(t, filepath.WalkDir(".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != "." && (entry.Name() == "testdata" || entry.Name()[0] == '.') {
			return fs.SkipDir
		} else if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err == nil {
			use(filepath.ToSlash(filepath.Dir(path)), file)
		}
		return err
	}))
}

// The commands' JSON comes from internal types, whose keys are a promise though their names are not: after a rename, edit the listing.
func TestJSONKeysAreKept(t *testing.T) {
	var lines []string
	eachFile(t, func(folder string, file *ast.File) {
		if !strings.HasPrefix(folder, "internal/experiments/") && folder != "cmd/internal/show" || strings.HasPrefix(folder, "internal/experiments/report") {
			return
		}
		owner := ""
		ast.Inspect(file, func(node ast.Node) bool {
			if _, ok := node.(*ast.FuncDecl); ok { // what a function declares, it only reads
				return false
			} else if named, ok := node.(*ast.TypeSpec); ok {
				owner = file.Name.Name + "." + named.Name.Name
			} else if field, ok := node.(*ast.Field); ok && field.Tag != nil {
				key, _, _ := strings.Cut(reflect.StructTag(strings.Trim(field.Tag.Value, "`")).Get("json"), ",")
				if key != "" && key != "-" {
					lines = append(lines, owner+": "+key)
				}
			}
			return true
		})
	})
	require.Greater(t, len(lines), 200)
	listing.Check(t, "testdata/keys.txt", lines)
}

func TestTheExportedAPIIsKept(t *testing.T) {
	var lines []string
	eachFile(t, func(folder string, file *ast.File) {
		if file.Name.Name != "main" && !slices.Contains(strings.Split(folder, "/"), "internal") {
			for _, line := range exported(file) {
				lines = append(lines, folder+": "+line)
			}
		}
	})
	require.Greater(t, len(lines), 500)
	listing.Check(t, "testdata/api.txt", lines)
}

// exported has a line for each thing that a program can use. An interface is one line, since a new method breaks its implementations.
func exported(file *ast.File) (lines []string) {
	for _, declaration := range file.Decls {
		if f, ok := declaration.(*ast.FuncDecl); ok && f.Name.IsExported() {
			receiver := ""
			if f.Recv != nil {
				receiver = types.ExprString(f.Recv.List[0].Type) + "."
			}
			if receiver == "" || ast.IsExported(strings.TrimPrefix(receiver, "*")) {
				lines = append(lines, "func "+receiver+f.Name.Name+strings.TrimPrefix(unnamed(f.Type), "func"))
			}
		} else if group, ok := declaration.(*ast.GenDecl); ok {
			for _, spec := range group.Specs {
				lines = append(lines, declared(group.Tok, spec)...)
			}
		}
	}
	return lines
}

func declared(kind token.Token, spec ast.Spec) (lines []string) {
	if values, ok := spec.(*ast.ValueSpec); ok {
		for _, name := range values.Names {
			if name.IsExported() {
				lines = append(lines, kind.String()+" "+name.Name)
			}
		}
	}
	named, ok := spec.(*ast.TypeSpec)
	if !ok || !named.Name.IsExported() {
		return lines
	}
	record, ok := named.Type.(*ast.StructType)
	if !ok {
		return []string{"type " + named.Name.Name + " " + unnamed(named.Type)}
	}
	for _, field := range record.Fields.List {
		of := unnamed(field.Type)
		if field.Tag != nil {
			of += " " + field.Tag.Value
		}
		if field.Names == nil && ast.IsExported(strings.TrimPrefix(of[strings.LastIndex(strings.Fields(of)[0], ".")+1:], "*")) {
			lines = append(lines, "field "+named.Name.Name+" embeds "+of)
		}
		for _, name := range field.Names {
			if name.IsExported() {
				lines = append(lines, "field "+named.Name.Name+"."+name.Name+" "+of)
			}
		}
	}
	return append(lines, "type "+named.Name.Name+" struct")
}

// unnamed writes a type without the names of parameters, which may change.
func unnamed(expression ast.Expr) string {
	ast.Inspect(expression, func(node ast.Node) bool {
		f, ok := node.(*ast.FuncType)
		for i := 0; ok && i < 2; i++ {
			if fields := [...]*ast.FieldList{f.Params, f.Results}[i]; fields != nil {
				var list []*ast.Field
				for _, field := range fields.List {
					list = append(list, slices.Repeat([]*ast.Field{{Type: field.Type}}, max(len(field.Names), 1))...)
				}
				fields.List = list
			}
		}
		return true
	})
	return types.ExprString(expression)
}
