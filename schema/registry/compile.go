package registry

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/sr"

	"github.com/sluice/sluice/internal/avroparse"
	"github.com/sluice/sluice/internal/jsonschema"
	"github.com/sluice/sluice/internal/view"
	"github.com/sluice/sluice/schema"
)

// compile fetches what a version refers to, and compiles it.
func (s *subject) compile(ctx context.Context, version sr.SubjectSchema) (compiled view.Schema, err error) {
	name := fmt.Sprintf("version %d", version.Version)
	documents, err := s.references(sr.WithParams(ctx, sr.ShowDeleted), version.References)
	if err != nil {
		return nil, fmt.Errorf("a reference of %s: %w", name, err)
	}
	text := []byte(version.Schema.Schema)
	switch version.Type {
	case sr.TypeAvro:
		compiled, err = avroparse.Parse(slices.Insert(documents, 0, avroparse.Document{Name: name, Text: text})...)
	case sr.TypeJSON:
		if compiled, err = jsonschema.Compile("registered", text, fetchAmong(documents)); err != nil {
			err = fmt.Errorf("%s: %w", name, err)
		}
	default:
		err = fmt.Errorf("%s is a %s schema; only Avro and JSON Schema are supported", name, version.Type)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", schema.ErrInvalid, err)
	}
	return compiled, nil
}

// references returns the documents that queue names and those they refer to, nearest first.
func (s *subject) references(ctx context.Context, queue []sr.SchemaReference) (documents []avroparse.Document, err error) {
	seen := map[string]bool{}
	for queue = slices.Clone(queue); len(queue) > 0; queue = queue[1:] {
		ref := queue[0]
		if seen[ref.Name] {
			continue
		}
		seen[ref.Name] = true
		if !strings.HasPrefix(ref.Subject, ":.") && s.schemaContext() != "." {
			ref.Subject = ":" + s.schemaContext() + ":" + ref.Subject
		}
		found, err := s.client.SchemaByVersion(ctx, ref.Subject, ref.Version)
		if err != nil {
			return nil, clean(err)
		}
		documents = append(documents, avroparse.Document{Name: ref.Name, Text: []byte(found.Schema.Schema)})
		queue = append(queue, found.References...)
	}
	return documents, nil
}

// fetchAmong serves $refs from references. A reference's name is the $ref as it
// was written, and a $ref arrives resolved, so one may be a tail of the other.
func fetchAmong(documents []avroparse.Document) jsonschema.Fetch {
	return func(name string) (text []byte, err error) {
		name, best := tail(name), 0
		for _, doc := range documents {
			switch own := tail(doc.Name); {
			case own == name:
				return doc.Text, nil
			case len(own) > best && (strings.HasSuffix(name, own) || strings.HasSuffix(own, name)):
				text, best = doc.Text, len(own)
			}
		}
		if text == nil {
			return nil, errors.New("it is not among the schema's references, and nothing is fetched from the network")
		}
		return text, nil
	}
}

// tail gives a name a leading slash, and takes out its "." and ".." steps.
func tail(name string) string { return path.Clean("/" + strings.TrimSuffix(name, "#")) }
