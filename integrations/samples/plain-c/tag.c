// Tag: a whole game in C, with its state in one plain block.
//
//   tag play 300 role=offline local=0,1     plays so many ticks, with these settings
//   tag verify match.replay                 checks a recording
//   tag test 300                            rolls back after every tick, to find what is not deterministic
#define _POSIX_C_SOURCE 200809L

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "retick.h"

enum { SEATS = 4, FIELD = 64, CUE_TAGGED = 1 };

typedef struct { uint32_t ticks; } Config;
typedef struct { int8_t x, y; } Input;
// Positions wrap, so no bytes that a host might send can overflow them.
typedef struct { uint32_t x, y, tags; } Runner;
typedef struct {
    Runner runners[SEATS];
    uint32_t chaser, truce_ticks;
} State;

static void setup(void *user, void *block, const void *config) {
    State *state = block;
    (void)user, (void)config;
    for (uint32_t seat = 0; seat < SEATS; seat++) {
        state->runners[seat].x = seat * 8;
    }
}

static bool are_close(const Runner *one, const Runner *other) {
    return (one->x - other->x + 6) % FIELD <= 12 && (one->y - other->y + 6) % FIELD <= 12;
}

static void step(void *user, void *block, RetickTick *tick) {
    State *state = block;
    const Input *inputs = tick->inputs;
    uint32_t seats = tick->seats;
    (void)user;
    if (seats > SEATS) {
        seats = SEATS;
    }
    for (uint32_t seat = 0; seat < seats; seat++) {
        Runner *runner = &state->runners[seat];
        runner->x = (runner->x + (uint32_t)((inputs[seat].x > 0) - (inputs[seat].x < 0))) % FIELD;
        runner->y = (runner->y + (uint32_t)((inputs[seat].y > 0) - (inputs[seat].y < 0))) % FIELD;
    }
    state->truce_ticks -= state->truce_ticks > 0;
    Runner *chaser = &state->runners[state->chaser % SEATS];
    for (uint32_t seat = 0; seat < seats && state->truce_ticks == 0; seat++) {
        if (seat != state->chaser && (tick->present >> seat & 1) && are_close(chaser, &state->runners[seat])) {
            chaser->tags++;
            state->chaser = seat;
            state->truce_ticks = 30;
            tick->cues[tick->cue_count++] = (RetickCue){.kind = CUE_TAGGED, .values = {(int32_t)seat}};
        }
    }
    tick->finish = tick->tick >= ((const Config *)tick->config)->ticks;
}

// Says whether there was anything, and ends the program on an error.
static bool check(RetickResult result) {
    if (result != RETICK_RESULT_OK && result != RETICK_RESULT_ABSENT) {
        fprintf(stderr, "%s\n", retick_error_message());
        exit(EXIT_FAILURE);
    }
    return result == RETICK_RESULT_OK;
}

static RetickGame define_game(void) {
    // These are optional. A desync report gives a byte's offset where it has no name.
    static const RetickField fields[] = {
        {"runners.x", offsetof(State, runners[0].x), sizeof(uint32_t), SEATS, sizeof(Runner)},
        {"runners.y", offsetof(State, runners[0].y), sizeof(uint32_t), SEATS, sizeof(Runner)},
        {"runners.tags", offsetof(State, runners[0].tags), sizeof(uint32_t), SEATS, sizeof(Runner)},
        {"chaser", offsetof(State, chaser), sizeof(uint32_t), 0, 0},
    };
    const RetickBlockDef def = {
        .name = "tag", .rules = 1,
        .state_bytes = sizeof(State), .input_bytes = sizeof(Input), .config_bytes = sizeof(Config),
        .setup = setup, .step = step,
        .fields = fields, .field_count = sizeof fields / sizeof *fields,
    };
    RetickGame game;
    check(retick_game_define(&def, &game));
    return game;
}

// A game reads its keys here. This is a bot.
static void read_input(void *user, uint32_t seat, uint32_t tick, void *input, size_t bytes) {
    const uint32_t beat = tick / 7 + seat * 5;
    (void)user, (void)bytes;
    *(Input *)input = (Input){.x = (int8_t)((int)(beat / 2 % 3) - 1), .y = (int8_t)((int)(beat % 3) - 1)};
}

static uint64_t now_us(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_nsec / 1000;
}

static void report(RetickSession session, uint32_t tick) {
    State state;
    RetickInfo info;
    uint64_t hash = 0;
    // A game draws RETICK_MOMENT_PREDICTED, on every frame.
    check(retick_session_block(session, RETICK_MOMENT_VERIFIED, &state, sizeof state));
    check(retick_session_info(session, &info));
    check(retick_session_hash(session, tick, &hash));
    printf("finished on tick %" PRIu32 " at %" PRIu32 ":%" PRIu32 " with hash %016" PRIx64 "\n", tick,
           state.runners[0].tags, state.runners[1].tags, hash);
    printf("rollbacks: %" PRIu64 "\n", info.rollbacks);
}

static bool play(RetickGame game, Config config, const char *const *settings, size_t count) {
    RetickSession session;
    bool has_finished = false, has_ended = false;
    check(retick_session_start(game, settings, count, &config, sizeof config, &session));
    while (!has_ended) {
        RetickEvent event;
        union { RetickCue cue; char text[16384]; } data;
        check(retick_session_update(session, now_us(), read_input, NULL));
        while (check(retick_session_next_event(session, &event, &data, sizeof data))) {
            if (event.kind == RETICK_EVENT_KIND_GAME && event.certainty != RETICK_CERTAINTY_CONFIRMED) {
                printf("seat %" PRId32 " %s\n", data.cue.values[0],
                       event.certainty == RETICK_CERTAINTY_CANCELLED ? "got away after all" : "is tagged");
            } else if (event.kind == RETICK_EVENT_KIND_FINISHED) {
                report(session, event.tick);
                check(retick_session_leave(session));
                has_finished = true;
            } else if (event.kind == RETICK_EVENT_KIND_DESYNC || event.kind == RETICK_EVENT_KIND_ENDED) {
                printf("%.*s\n", (int)event.data_bytes, data.text);
                has_ended = event.kind == RETICK_EVENT_KIND_ENDED;
            }
        }
        nanosleep(&(struct timespec){.tv_nsec = 8000000}, NULL);
    }
    check(retick_session_close(session));
    return has_finished;
}

static bool verify(RetickGame game, const char *path) {
    static char replay[1 << 24];
    FILE *file = fopen(path, "rb");
    if (!file) {
        perror(path);
        return false;
    }
    const size_t bytes = fread(replay, 1, sizeof replay, file);
    const bool is_whole = feof(file);
    fclose(file);
    if (!is_whole) {
        fprintf(stderr, "%s: cannot read it, or it has over %zu bytes\n", path, sizeof replay);
        return false;
    }
    uint32_t tick;
    uint64_t hash;
    check(retick_game_verify(game, replay, bytes, &tick, &hash));
    printf("verified to tick %" PRIu32 " with hash %016" PRIx64 "\n", tick, hash);
    return true;
}

static bool test(RetickGame game, Config config) {
    uint64_t hash;
    check(retick_game_sync_test(game, &config, sizeof config, 2, config.ticks, read_input, NULL, &hash));
    printf("deterministic to tick %" PRIu32 " with hash %016" PRIx64 "\n", config.ticks, hash);
    return true;
}

int main(int count, char **words) {
    const char *verb = count < 3 ? "" : words[1];
    const Config config = {.ticks = count < 3 ? 0 : (uint32_t)strtoul(words[2], NULL, 10)};
    const RetickGame game = define_game();
    bool is_ok = false;
    if (strcmp(verb, "play") == 0) {
        is_ok = play(game, config, (const char *const *)words + 3, (size_t)count - 3);
    } else if (strcmp(verb, "verify") == 0) {
        is_ok = verify(game, words[2]);
    } else if (strcmp(verb, "test") == 0) {
        is_ok = test(game, config);
    } else {
        fprintf(stderr, "usage: tag play TICKS KEY=VALUE... | tag verify FILE | tag test TICKS\n");
    }
    check(retick_game_close(game));
    return is_ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
