package franzhook

import (
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/sluice/sluice/control"
)

// hooks are the wrapper's kgo hooks, kept off Client's exported methods.
type hooks struct{ c *Client }

func (h hooks) OnNewClient(cl *kgo.Client) { h.c.inner = cl }

func (h hooks) OnFetchBatchRead(broker kgo.BrokerMetadata, topic string, partition int32, _ kgo.FetchBatchMetrics) {
	h.c.consumer.brokers.set(place{topic, partition}, broker.NodeID)
}

func (h hooks) OnProduceRecordBuffered(r *kgo.Record) { h.c.producer.enter(r) }

// OnProduceRecordPartitioned runs under kgo's lock on the partition, so it never waits.
func (h hooks) OnProduceRecordPartitioned(r *kgo.Record, broker int32) {
	h.c.rules.Load().paces[way{r.Topic, control.Produce}].place(r, broker)
}

func (h hooks) OnProduceRecordUnbuffered(r *kgo.Record, err error) { h.c.producer.leave(r, err) }

// theirHooks are the application's hooks that the wrapper calls in kgo's place.
type theirHooks struct {
	// Called before the controls, so that those have the last word.
	buffered []kgo.HookProduceRecordBuffered
	// Called with the reason a record was stopped, which kgo does not know.
	unbuffered []kgo.HookProduceRecordUnbuffered
	// Called once for each poll, which may be several of kgo's or none.
	pollStart []kgo.HookPollStart
}

// divideHooks also returns the hooks that are left for kgo to call.
func divideHooks(all []kgo.Hook) (taken theirHooks, left []kgo.Hook) {
	for _, h := range all {
		a, b, c := claim(&taken.buffered, h), claim(&taken.unbuffered, h), claim(&taken.pollStart, h)
		if a || b || c {
			left = append(left, otherHooks(h)...)
		} else {
			left = append(left, h)
		}
	}
	return taken, left
}

func claim[H any](list *[]H, h kgo.Hook) bool {
	hook, ok := h.(H)
	if ok {
		*list = append(*list, hook)
	}
	return ok
}

// otherHooks returns each hook that h implements, by itself, except theirHooks.
func otherHooks(h kgo.Hook) (each []kgo.Hook) {
	each = only(each, h, func(h kgo.HookNewClient) kgo.Hook { return struct{ kgo.HookNewClient }{h} })
	each = only(each, h, func(h kgo.HookClientClosed) kgo.Hook { return struct{ kgo.HookClientClosed }{h} })
	each = only(each, h, func(h kgo.HookBrokerConnect) kgo.Hook { return struct{ kgo.HookBrokerConnect }{h} })
	each = only(each, h, func(h kgo.HookBrokerDisconnect) kgo.Hook { return struct{ kgo.HookBrokerDisconnect }{h} })
	each = only(each, h, func(h kgo.HookBrokerWrite) kgo.Hook { return struct{ kgo.HookBrokerWrite }{h} })
	each = only(each, h, func(h kgo.HookBrokerRead) kgo.Hook { return struct{ kgo.HookBrokerRead }{h} })
	each = only(each, h, func(h kgo.HookBrokerE2E) kgo.Hook { return struct{ kgo.HookBrokerE2E }{h} })
	each = only(each, h, func(h kgo.HookBrokerThrottle) kgo.Hook { return struct{ kgo.HookBrokerThrottle }{h} })
	each = only(each, h, func(h kgo.HookGroupManageError) kgo.Hook { return struct{ kgo.HookGroupManageError }{h} })
	each = only(each, h, func(h kgo.HookProduceBatchWritten) kgo.Hook { return struct{ kgo.HookProduceBatchWritten }{h} })
	each = only(each, h, func(h kgo.HookFetchBatchRead) kgo.Hook { return struct{ kgo.HookFetchBatchRead }{h} })
	each = only(each, h, func(h kgo.HookProduceRecordPartitioned) kgo.Hook {
		return struct {
			kgo.HookProduceRecordPartitioned
		}{h}
	})
	each = only(each, h, func(h kgo.HookFetchRecordBuffered) kgo.Hook { return struct{ kgo.HookFetchRecordBuffered }{h} })
	each = only(each, h, func(h kgo.HookFetchRecordUnbuffered) kgo.Hook { return struct{ kgo.HookFetchRecordUnbuffered }{h} })
	return each
}

func only[H any](list []kgo.Hook, h kgo.Hook, narrow func(H) kgo.Hook) []kgo.Hook {
	if h, ok := h.(H); ok {
		return append(list, narrow(h))
	}
	return list
}
