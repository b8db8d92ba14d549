// Drives Pucks, whose rules are in Rust, from C. Its arguments are the match's ticks and the session's settings:
//
//   play 300 role=offline local=0,1
#define _POSIX_C_SOURCE 200809L

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "retick.h"

// The game's types, field for field and with no padding.
#pragma pack(push, 1)
// cppcheck-suppress unusedStructMember ; the library reads it
typedef struct { uint32_t ticks; } Rules;
typedef struct { int8_t x, y; bool shoot; } Pad;
typedef struct { uint16_t touches[4]; } Score;
#pragma pack(pop)

// Says whether there was anything, and ends the program on an error.
static bool check(RetickResult result) {
    if (result != RETICK_RESULT_OK && result != RETICK_RESULT_ABSENT) {
        fprintf(stderr, "%s\n", retick_error_message());
        exit(EXIT_FAILURE);
    }
    return result == RETICK_RESULT_OK;
}

static uint64_t now_us(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_nsec / 1000;
}

// A game reads its keys here. This is the bot of the rules.
static void read_pad(void *user, uint32_t seat, uint32_t tick, void *input, size_t bytes) {
    static const int8_t lean[] = {-100, 0, 100};
    const uint32_t beat = tick / 7 + seat * 5;
    (void)user;
    if (bytes == sizeof(Pad)) {
        *(Pad *)input = (Pad){.x = lean[beat / 2 % 3], .y = lean[beat % 3], .shoot = beat % 4 == 0};
    }
}

// A game draws here. This prints the ball.
static void draw(RetickSession session) {
    RetickEntity entities[256];
    size_t count;
    uint64_t ball;
    check(retick_prefab_id("ball", &ball));
    check(retick_session_entities(session, entities, sizeof entities / sizeof *entities, &count));
    for (size_t index = 0; index < count; index++) {
        if (entities[index].prefab == ball) {
            printf("the ball is at %.1f, %.1f\n", entities[index].position[0], entities[index].position[1]);
        }
    }
}

static void report(RetickSession session, RetickValue score_value, uint32_t tick) {
    Score score;
    RetickInfo info;
    uint64_t hash = 0;
    check(retick_session_read(session, score_value, 0, RETICK_MOMENT_VERIFIED, &score, sizeof score));
    check(retick_session_info(session, &info));
    check(retick_session_hash(session, tick, &hash));
    printf("finished on tick %" PRIu32 " at %d:%d with hash %016" PRIx64 "\n", tick, score.touches[0],
           score.touches[1], hash);
    printf("rollbacks: %" PRIu64 "\n", info.rollbacks);
}

int main(int count, char **words) {
    if (count < 2) {
        fprintf(stderr, "usage: play TICKS KEY=VALUE...\n");
        return EXIT_FAILURE;
    }
    const Rules rules = {.ticks = (uint32_t)strtoul(words[1], NULL, 10)};
    RetickGame game;
    RetickSession session;
    RetickValue score;
    check(retick_game_open(NULL, 0, &game));
    check(retick_game_find(game, "Score", &score));
    check(retick_session_start(game, (const char *const *)words + 2, (size_t)count - 2, &rules, sizeof rules, &session));

    bool has_finished = false, has_ended = false;
    while (!has_ended) {
        RetickEvent event;
        char data[16384];
        check(retick_session_update(session, now_us(), read_pad, NULL));
        while (check(retick_session_next_event(session, &event, data, sizeof data))) {
            if (event.kind == RETICK_EVENT_KIND_GAME && event.certainty != RETICK_CERTAINTY_CONFIRMED) {
                printf("seat %d %s\n", data[0], event.certainty == RETICK_CERTAINTY_CANCELLED ? "missed after all" : "scores");
            } else if (event.kind == RETICK_EVENT_KIND_FINISHED) {
                draw(session);
                report(session, score, event.tick);
                check(retick_session_leave(session));
                has_finished = true;
            } else if (event.kind == RETICK_EVENT_KIND_DESYNC || event.kind == RETICK_EVENT_KIND_ENDED) {
                printf("%.*s\n", (int)event.data_bytes, data);
                has_ended = event.kind == RETICK_EVENT_KIND_ENDED;
            }
        }
        nanosleep(&(struct timespec){.tv_nsec = 8000000}, NULL);
    }
    check(retick_session_close(session));
    check(retick_game_close(game));
    return has_finished ? EXIT_SUCCESS : EXIT_FAILURE;
}
