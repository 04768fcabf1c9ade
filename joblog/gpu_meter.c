#include "joblog/gpu_meter.h"

#include "common/units.h"
#include "job_submit/model/gpu_request.h"

/* Of two figures for which 0 means none. */
static int64_t least_given(int64_t a, int64_t b)
{
    return a && b ? lesser(a, b) : greater(a, b);
}

void gpu_reading_add(struct gpu_reading *reading, struct gpu_card_use card, int64_t time,
                     int64_t until)
{
    if (card.memory != GPU_USE_UNKNOWN && card.size > 0) {
        reading->memory = greater(reading->memory, card.memory);
        reading->size = least_given(reading->size, card.size);
    }
    if (card.use == GPU_USE_UNKNOWN)
        return;
    reading->time = greater(reading->time, time);
    reading->until = least_given(reading->until, until);
    reading->cards++;
    reading->use += card.use;
    if (card.idle_since == GPU_USE_UNKNOWN)
        return;
    reading->idle_cards++;
    reading->idle_from = least_given(reading->idle_from, card.idle_since);
    reading->idle_to = greater(reading->idle_to, time);
}

void gpu_meter_note(struct gpu_meter *meter, const struct gpu_reading *reading, int64_t now)
{
    const struct gpu_reading *last = &meter->reading;
    const int64_t from = greater(meter->counted_to, last->time);
    const int64_t to = lesser(now, last->until);

    if (to > from) {
        meter->card_seconds += last->cards * (to - from);
        meter->use_seconds += last->use * (to - from);
        meter->counted_to = to;
    }
    if (reading->idle_cards > 0) {
        meter->idle_seconds +=
            greater(0, reading->idle_to - greater(reading->idle_from, meter->idle_counted_to));
        meter->idle_counted_to = greater(meter->idle_counted_to, reading->idle_to);
        meter->idle_cards = least_given(meter->idle_cards, reading->idle_cards);
    }
    meter->memory = greater(meter->memory, reading->memory);
    meter->size = least_given(meter->size, reading->size);
    meter->reading = *reading;
    meter->reading.time = lesser(reading->time, now); /* its node's clock may be ahead */
}

struct gpu_figures gpu_meter_finish(struct gpu_meter *meter, int64_t end, int64_t held)
{
    struct gpu_figures figures = {UNSET, UNSET, UNSET, UNSET, UNSET, UNSET};

    gpu_meter_note(meter, &(struct gpu_reading){0}, end);
    if (meter->size > 0) {
        figures.memory = meter->memory;
        figures.size = meter->size;
    }
    if (meter->card_seconds == 0 || held <= 0)
        return figures;
    figures.use = lesser(100, (meter->use_seconds + meter->card_seconds / 2) / meter->card_seconds);
    figures.sampled = lesser(100, (100 * meter->card_seconds + held / 2) / held);
    figures.idle = meter->idle_seconds / MINUTE;
    if (figures.idle > 0)
        figures.idle_cards = meter->idle_cards;
    return figures;
}
