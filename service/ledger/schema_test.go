package ledger_test

import (
	"cmp"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/ledger"
	st "github.com/cascade/cascade/store/storetest"
)

// describe lists a type's JSON fields in order, with all that decides how they are spelt.
func describe(out *strings.Builder, path string, of reflect.Type) {
	for of.Kind() == reflect.Pointer || of.Kind() == reflect.Slice || of.Kind() == reflect.Map {
		path, of = path+map[reflect.Kind]string{reflect.Pointer: "?", reflect.Slice: "[]", reflect.Map: "{}"}[of.Kind()], of.Elem()
	}
	if of.Kind() != reflect.Struct || of == reflect.TypeFor[time.Time]() {
		fmt.Fprintln(out, path, strings.Replace(of.Kind().String(), "struct", "time", 1))
		return
	}
	for field := range of.Fields() {
		tag := field.Tag.Get("json")
		switch name, options, _ := strings.Cut(tag, ","); {
		case tag == "-" || !field.IsExported():
		case field.Anonymous && name == "":
			describe(out, path, field.Type)
		case strings.Contains(options, "omit"):
			describe(out, path+"."+cmp.Or(name, field.Name)+"("+options+")", field.Type)
		default:
			describe(out, path+"."+cmp.Or(name, field.Name), field.Type)
		}
	}
}

// Entries and exported rows are made of the API's types, and their bytes are hashed. So a change to those types, or to
// Kubernetes' Status, is a change of format, and must not pass unseen.
func TestTheFieldsOfEntriesAndRowsStayTheSame(t *testing.T) {
	var got strings.Builder
	describe(&got, "entry", reflect.TypeFor[ledger.Entry]())
	describe(&got, "row", reflect.TypeFor[deletion.ExportRow]())
	name := fmt.Sprintf("testdata/fields-%d.txt", ledger.Version)
	if *update {
		st.Check(t, os.WriteFile(name, []byte(got.String()), 0o644))
	}
	equal(t, name, strings.Split(got.String(), "\n"), strings.Split(string(st.Must(os.ReadFile(name))), "\n"))
}
