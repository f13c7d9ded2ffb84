package franzhook

import (
	"context"
	"reflect"
	"runtime"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"
)

// options are kgo options that have been checked and can be read.
//
// Only a client can read them, but the wrapper must know them before it builds
// one: a rebalance callback that it appends would replace the application's. So
// it begins a client and abandons it in the first OnNewClient hook, when the
// configuration is complete and nothing has been started.
type options struct{ unstarted *kgo.Client }

type abandon struct{}

func (abandon) OnNewClient(cl *kgo.Client) { panic(options{cl}) }

func readOptions(opts ...kgo.Opt) (read options, err error) {
	defer func() {
		switch p := recover().(type) {
		case nil:
		case options:
			read = p
		default:
			panic(p)
		}
	}()
	// Nothing would ever remove the abandoned client from the application's context.
	detached := kgo.WithContext(context.Background())
	_, err = kgo.NewClient(slices.Concat([]kgo.Opt{kgo.WithHooks(abandon{})}, opts, []kgo.Opt{detached})...)
	return options{}, err
}

func (o options) values(opt any) []any {
	values := o.unstarted.OptValues(opt)
	if len(values) == 1 {
		if hooks, ok := values[0].([]kgo.Hook); ok {
			values[0] = slices.Clone(hooks[1:]) // the first is abandon
		}
	}
	return values
}

// value panics if kgo has changed the option's type, where a zero would be
// taken for an option that is not set.
func value[T any](o options, opt any) T { return o.values(opt)[0].(T) }

func (o options) transactional() bool { return o.values(kgo.TransactionalID)[1].(bool) }

// ownOptions are those that the wrapper gives the inner client differently.
var ownOptions = []string{
	"SASL", "WithHooks", "ConsumeTopics", "AutoCommitMarks", "GreedyAutoCommit",
	"OnPartitionsAssigned", "OnPartitionsRevoked", "OnPartitionsLost", "OnOffsetsFetched",
}

// optionName is the name of an option's function, or the string that stands for it.
func optionName(opt any) string {
	name, _ := opt.(string)
	if fn := reflect.ValueOf(opt); fn.Kind() == reflect.Func {
		name = runtime.FuncForPC(fn.Pointer()).Name()
	}
	return name[strings.LastIndexByte(name, '.')+1:]
}

// replaced reports whether opt is one that kgo offers no way to undo, and whose
// work the wrapper takes over: adding hooks, or committing greedily.
func replaced(opt kgo.Opt) bool {
	alone, err := readOptions(opt, kgo.ConsumerGroup("any"))
	if err != nil {
		return false // it needs other options, which those two do not
	}
	return value[bool](alone, kgo.GreedyAutoCommit) || len(value[[]kgo.Hook](alone, kgo.WithHooks)) > 0
}
