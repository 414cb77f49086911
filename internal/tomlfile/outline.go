package tomlfile

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2/unstable"
)

// separator joins the steps of a key, which may themselves hold dots.
const separator = "\x00"

func join(key string, steps ...string) string {
	for _, step := range steps {
		key += separator + strings.TrimPrefix(strings.ToLower(strings.TrimSpace(step)), separator)
	}
	return key
}

// places knows where each key of a file first appears.
type places struct {
	text      []byte
	offsets   map[string]uint32
	spellings map[string]string // of each key's last step
	tables    map[string]int    // how many each [[list]] has so far
}

// outline also refuses what the decoder would silently misread.
func outline(text []byte) (p places, err error) {
	p = places{text, map[string]uint32{}, map[string]string{}, map[string]int{}}
	var parser unstable.Parser
	parser.Reset(text)
	for table := ""; err == nil && parser.NextExpression(); {
		if node := parser.Expression(); node.Kind == unstable.KeyValue {
			err = p.addSetting(table, node)
		} else {
			table, err = p.addKey("", node)
		}
	}
	return p, err
}

func (p places) addKey(key string, node *unstable.Node) (string, error) {
	for steps := node.Key(); steps.Next(); {
		step, spelled := steps.Node(), string(steps.Node().Data)
		key = join(key, spelled)
		// The decoder matches keys in any letter case, and would let a later spelling replace an earlier one.
		if earlier, seen := p.spellings[key]; seen && earlier != spelled {
			return "", fmt.Errorf("line %d: %s is there twice, as %s on line %d\nhint: spell it one way; letter case does not tell keys apart",
				p.line(step.Raw.Offset), spelled, earlier, p.line(p.offsets[key]))
		}
		p.spellings[key] = spelled
		p.note(key, step)
		if node.Kind == unstable.ArrayTable && steps.IsLast() {
			p.tables[key]++
		}
		if number := p.tables[key]; number > 0 {
			key = join(key, strconv.Itoa(number))
			p.note(key, step)
		}
	}
	return key, nil
}

func (p places) addSetting(table string, node *unstable.Node) error {
	key, err := p.addKey(table, node)
	if err != nil {
		return err
	}
	return p.addValue(key, node.Value())
}

func (p places) addValue(key string, value *unstable.Node) (err error) {
	if value.Kind == unstable.String && bytes.ContainsRune(value.Data, utf8.RuneError) {
		return fmt.Errorf("line %d: the text is not UTF-8\nhint: save the file as UTF-8", p.line(value.Raw.Offset))
	}
	for number, items := 1, value.Children(); err == nil && items.Next(); number++ {
		switch item := items.Node(); item.Kind {
		case unstable.KeyValue:
			err = p.addSetting(key, item)
		case unstable.String:
			p.note(join(key, string(item.Data)), item)
			err = p.addValue(key, item)
		default:
			err = p.addValue(join(key, strconv.Itoa(number)), item)
		}
	}
	return err
}

func (p places) note(key string, node *unstable.Node) {
	if _, seen := p.offsets[key]; !seen {
		p.offsets[key] = node.Raw.Offset
	}
}

func (p places) line(offset uint32) int { return 1 + bytes.Count(p.text[:offset], []byte("\n")) }

// locate falls back on the table of a key that the file leaves out.
func (p places) locate(err error) error {
	marked, _ := errors.AsType[keyed](err)
	for key := marked.key; key != ""; key = key[:strings.LastIndex(key, separator)] {
		if offset, found := p.offsets[key]; found {
			return fmt.Errorf("line %d: %w", p.line(offset), err)
		}
	}
	return err
}
