// Misuses the ABI as a caller might, and plants faults in a block game. It links the library of Pucks.
// Its arguments are a folder for files, and two free ports on loopback.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "retick.h"

#define REQUIRE(condition) require(condition, __LINE__)
#define OK(call) REQUIRE((call) == RETICK_RESULT_OK)
#define FAILS(call, code, text) REQUIRE((call) == RETICK_RESULT_##code && strstr(retick_error_message(), text))

enum { FRAME_US = 16667 };

static void require(bool holds, int line) {
    if (!holds) {
        fprintf(stderr, "abi.c:%d failed; the last error was: %s\n", line, retick_error_message());
        exit(EXIT_FAILURE);
    }
}

static const char *const offline[] = {"local=0,1"};
static char data[16384];

// Takes events up to the next of that kind, and leaves its data in `data`, as text.
static bool heard(RetickSession session, RetickEventKind kind, RetickEvent *event) {
    while (retick_session_next_event(session, event, data, sizeof data - 1) == RETICK_RESULT_OK) {
        data[event->data_bytes] = 0;
        if (event->kind == kind) return true;
    }
    return false;
}

static void run(RetickSession session, uint64_t from_frame, uint64_t to_frame) {
    for (uint64_t frame = from_frame; frame < to_frame; frame++) {
        OK(retick_session_update(session, frame * FRAME_US, NULL, NULL));
    }
}

static void null_pointers_are_named(RetickGame game, RetickSession session, RetickValue value) {
    const char *const holed[] = {NULL};
    RetickSession other;
    RetickEvent event;
    size_t count;
    uint64_t hash;
    uint32_t number;
    FAILS(retick_secret_generate(NULL, 65), NULL_POINTER, "secret");
    FAILS(retick_prefab_id(NULL, &hash), NULL_POINTER, "name");
    FAILS(retick_prefab_id("ball", NULL), NULL_POINTER, "id");
    FAILS(retick_game_open(NULL, 1, &game), NULL_POINTER, "data");
    FAILS(retick_game_open(NULL, 0, NULL), NULL_POINTER, "game");
    FAILS(retick_game_define(NULL, &game), NULL_POINTER, "def");
    FAILS(retick_game_sizes(game, NULL), NULL_POINTER, "sizes");
    FAILS(retick_game_find(game, NULL, &value), NULL_POINTER, "name");
    FAILS(retick_game_find(game, "Puck", NULL), NULL_POINTER, "value");
    FAILS(retick_game_verify(game, NULL, 9, &number, &hash), NULL_POINTER, "replay");
    FAILS(retick_game_sync_test(game, NULL, 0, 2, 1, NULL, NULL, NULL), NULL_POINTER, "hash");
    FAILS(retick_session_start(game, NULL, 1, NULL, 0, &other), NULL_POINTER, "settings");
    FAILS(retick_session_start(game, holed, 1, NULL, 0, &other), NULL_POINTER, "a setting");
    FAILS(retick_session_start(game, offline, 1, NULL, 4, &other), NULL_POINTER, "config");
    FAILS(retick_session_start(game, offline, 1, NULL, 0, NULL), NULL_POINTER, "session");
    FAILS(retick_session_command(session, 0, NULL, 0, NULL), NULL_POINTER, "number");
    FAILS(retick_session_restart(session, NULL, 4), NULL_POINTER, "config");
    FAILS(retick_session_send(session, 0, NULL, 1), NULL_POINTER, "message");
    FAILS(retick_session_next_event(session, NULL, data, 1), NULL_POINTER, "event");
    FAILS(retick_session_next_event(session, &event, NULL, 1), NULL_POINTER, "data");
    FAILS(retick_session_entities(session, NULL, 1, &count), NULL_POINTER, "entities");
    FAILS(retick_session_entities(session, NULL, 0, NULL), NULL_POINTER, "count");
    FAILS(retick_session_read(session, value, 0, 0, NULL, 8), NULL_POINTER, "bytes");
    FAILS(retick_session_block(session, 0, NULL, 8), NULL_POINTER, "state");
    FAILS(retick_session_info(session, NULL), NULL_POINTER, "info");
    FAILS(retick_session_seat(session, 0, NULL), NULL_POINTER, "info");
    FAILS(retick_session_hash(session, 0, NULL), NULL_POINTER, "hash");
}

static void wrong_settings_are_explained(RetickGame game) {
    static const char *const cases[][3] = {
        {"local=0", "hunter2", "setting 2 is not of the form"},
        {"local=0", "colour=red", "no setting \"colour\""},
        {"local=0", "local=1", "set twice"},
        {"local=300", "role=offline", "local must be"},
        {"local=0", "role=boss", "role must be"},
        {"local=0", "role=client", "needs host"},
        {"local=0", "role=peer", "needs bind"},
        {"local=0", "loss_percent=5", "no use for loss_percent"},
        {"local=0", "tick_rate=999", "tick_rate is 999"},
        {"role=server", "secret=hunter2", "secret must be"},
    };
    for (size_t index = 0; index < sizeof cases / sizeof *cases; index++) {
        RetickSession session;
        FAILS(retick_session_start(game, cases[index], 2, NULL, 0, &session), INVALID, cases[index][2]);
        REQUIRE(!strstr(retick_error_message(), "hunter2"));
    }
}

static void short_buffers_lose_nothing(RetickSession session, RetickValue value) {
    size_t count = 0;
    RetickEntity one, all[7];
    RetickEvent event;
    FAILS(retick_secret_generate(data, RETICK_SECRET_BYTES - 1), SHORT_BUFFER, "needs 65");
    FAILS(retick_session_entities(session, &one, 1, &count), SHORT_BUFFER, "needs 7");
    OK(retick_session_entities(session, all, count, &count));
    REQUIRE(all[6].owner == 1 && all[6].has_pose && all[6].position[0] == 4 && all[6].rotation[3] == 1);
    FAILS(retick_session_read(session, value, all[6].id, RETICK_MOMENT_DRAWN, data, 1), SHORT_BUFFER, "needs 2");
    OK(retick_session_read(session, value, all[6].id, RETICK_MOMENT_DRAWN, data, 2));
    REQUIRE(data[1] == 3);
    REQUIRE(retick_session_read(session, value, all[0].id, RETICK_MOMENT_DRAWN, data, 2) == RETICK_RESULT_ABSENT);
    FAILS(retick_session_read(session, value, all[6].id, 9, data, 2), INVALID, "no moment 9");

    REQUIRE(!heard(session, RETICK_EVENT_KIND_ENDED, &event));
    OK(retick_session_leave(session));
    run(session, 30, 33);
    RetickResult result;
    while ((result = retick_session_next_event(session, &event, data, 3)) == RETICK_RESULT_OK) {}
    REQUIRE(result == RETICK_RESULT_SHORT_BUFFER && event.data_bytes == strlen("this node left"));
    REQUIRE(heard(session, RETICK_EVENT_KIND_ENDED, &event) && strcmp(data, "this node left") == 0);
}

static void the_fourth_dash_is_rejected(RetickSession session) {
    uint32_t number = 0;
    RetickEvent event;
    FAILS(retick_session_command(session, 0, "x", 1, &number), INVALID, "takes 0 bytes");
    FAILS(retick_session_command(session, 999, NULL, 0, &number), INVALID, "no seat 999");
    for (int dash = 0; dash < 4; dash++) OK(retick_session_command(session, 0, NULL, 0, &number));
    run(session, 5, 10);
    REQUIRE(heard(session, RETICK_EVENT_KIND_REJECTED, &event) && event.id == number && event.code == 1);
}

static void call_back_in(void *user, uint32_t seat, uint32_t tick, void *input, size_t bytes) {
    (void)seat, (void)tick;
    FAILS(retick_session_leave(*(RetickSession *)user), BUSY, "another call");
    FAILS(retick_session_close(*(RetickSession *)user), BUSY, "another call");
    // The last byte is a bool.
    memset(input, 7, bytes);
}

static void a_game_in_rust(void) {
    RetickGame game;
    RetickSession session;
    RetickValue puck;
    FAILS(retick_game_open("junk", 4, &game), INVALID, "not a baked level");
    OK(retick_game_open(NULL, 0, &game));
    FAILS(retick_game_find(game, "Ghost", &puck), INVALID, "Score");
    OK(retick_game_find(game, "Puck", &puck));
    FAILS(retick_session_start(game, offline, 1, "abc", 3, &session), INVALID, "takes 4 bytes");
    wrong_settings_are_explained(game);
    OK(retick_session_start(game, offline, 1, NULL, 0, &session));
    run(session, 0, 5);
    null_pointers_are_named(game, session, puck);
    the_fourth_dash_is_rejected(session);
    FAILS(retick_session_update(session, 12 * FRAME_US, call_back_in, &session), INVALID, "bool has no variant 7");
    FAILS(retick_session_restart(session, NULL, 0), REFUSED, "not finished");
    short_buffers_lose_nothing(session, puck);

    FAILS(retick_session_leave((RetickSession){game.id}), STALE_HANDLE, "not open");
    FAILS(retick_session_leave((RetickSession){0}), STALE_HANDLE, "not open");
    OK(retick_game_close(game));
    OK(retick_session_close(session));
    FAILS(retick_session_close(session), STALE_HANDLE, "not open");
    FAILS(retick_session_update(session, 0, NULL, NULL), STALE_HANDLE, "not open");
    FAILS(retick_session_start(game, offline, 1, NULL, 0, &session), STALE_HANDLE, "not open");
}

typedef struct {
    uint8_t filler[600];
    struct { uint16_t x, health; } fighters[3];
    uint8_t unnamed;
} Block;

// What `user` points to is outside the block, so it is the planted fault.
typedef struct { uint16_t bias, drift; } Fault;

static void step(void *user, void *state, RetickTick *tick) {
    Block *block = state;
    Fault *fault = user;
    REQUIRE((uintptr_t)state % 16 == 0);
    block->fighters[0].x++;
    if (tick->tick == 20) {
        block->fighters[2].health = (uint16_t)(0x100 + fault->bias);
        block->unnamed = (uint8_t)fault->bias;
        fault->bias += fault->drift;
    }
}

static RetickBlockDef block_def(Fault *fault) {
    static const RetickField health = {"fighters.health", offsetof(Block, fighters[0].health), 2, 3, 4};
    return (RetickBlockDef){.name = "planted", .state_bytes = sizeof(Block), .input_bytes = 1, .step = step,
                            .user = fault, .fields = &health, .field_count = 1};
}

static RetickGame block_game(Fault *fault) {
    const RetickBlockDef def = block_def(fault);
    RetickGame game;
    OK(retick_game_define(&def, &game));
    return game;
}

static const char *const planted_report =
    "fighters.health[2] at byte 610: 0x0100 against 0x0101\nbyte 612: 0x00 against 0x01";

static void wrong_definitions_are_refused(void) {
    RetickGame game;
    RetickBlockDef def = block_def(NULL);
    def.state_bytes = 611;
    FAILS(retick_game_define(&def, &game), INVALID, "fighters.health");
    def.state_bytes = RETICK_MAX_STATE_BYTES + 1;
    FAILS(retick_game_define(&def, &game), INVALID, "state_bytes");
    def = block_def(NULL);
    def.step = NULL;
    FAILS(retick_game_define(&def, &game), NULL_POINTER, "step");
}

static void the_sync_test_names_state_outside_the_block(void) {
    Fault fault = {.drift = 1};
    const RetickGame game = block_game(&fault);
    uint64_t hash;
    FAILS(retick_game_sync_test(game, NULL, 0, 2, 30, NULL, NULL, &hash), MISMATCH, "tick 20 ");
    REQUIRE(strstr(retick_error_message(), planted_report));
    fault.drift = 0;
    OK(retick_game_sync_test(game, NULL, 0, 2, 30, NULL, NULL, &hash));
    FAILS(retick_game_sync_test(game, NULL, 0, 0, 30, NULL, NULL, &hash), INVALID, "seats is 0");
    OK(retick_game_close(game));
}

static void a_replay_plays_seeks_and_names_a_mismatch(const char *folder) {
    char record[4096], replay[4096];
    snprintf(record, sizeof record, "record=%s/planted.replay", folder);
    snprintf(replay, sizeof replay, "replay=%s/planted.replay", folder);
    const char *const recording[] = {"local=0", record}, *const playing[] = {"role=replay", replay};
    Fault fault = {.bias = 1};
    const RetickGame game = block_game(&fault);
    RetickSession session;
    Block block;
    OK(retick_session_start(game, recording, 2, NULL, 0, &session));
    run(session, 0, 40);
    OK(retick_session_close(session));
    FAILS(retick_session_start(game, recording, 2, NULL, 0, &session), IO, "planted.replay");

    OK(retick_session_start(game, playing, 2, NULL, 0, &session));
    OK(retick_session_seek(session, 25));
    FAILS(retick_session_block(session, RETICK_MOMENT_VERIFIED, &block, sizeof block - 1), SHORT_BUFFER, "needs 614");
    OK(retick_session_block(session, RETICK_MOMENT_VERIFIED, &block, sizeof block));
    REQUIRE(block.fighters[0].x == 25 && block.fighters[2].health == 0x101);
    OK(retick_session_close(session));

    FILE *file = fopen(record + strlen("record="), "rb");
    if (!file) abort();
    const size_t bytes = fread(data, 1, sizeof data, file);
    fclose(file);
    uint32_t tick;
    uint64_t hash;
    OK(retick_game_verify(game, data, bytes, &tick, &hash));
    FAILS(retick_game_verify(game, "junk", 4, &tick, &hash), INVALID, "replay");
    fault.bias = 0;
    FAILS(retick_game_verify(game, data, bytes, &tick, &hash), MISMATCH, planted_report);
    OK(retick_game_close(game));
}

static void peers_name_a_desync_and_are_repaired(char **ports) {
    Fault faults[2] = {{.bias = 0}, {.bias = 1}};
    RetickSession peers[2];
    for (int seat = 0; seat < 2; seat++) {
        char local[16], bind[64], remote[64];
        snprintf(local, sizeof local, "local=%d", seat);
        snprintf(bind, sizeof bind, "bind=127.0.0.1:%s", ports[seat]);
        snprintf(remote, sizeof remote, "remote=%d@127.0.0.1:%s", 1 - seat, ports[1 - seat]);
        const char *const settings[] = {"role=peer", local, bind, remote};
        const RetickGame game = block_game(&faults[seat]);
        OK(retick_session_start(game, settings, 4, NULL, 0, &peers[seat]));
        OK(retick_game_close(game));
    }
    for (uint64_t frame = 0; frame < 150; frame++) {
        run(peers[0], frame, frame + 1);
        run(peers[1], frame, frame + 1);
        if (frame == 120) OK(retick_session_send(peers[0], RETICK_NO_SEAT, "gg", 2));
    }
    RetickEvent event;
    REQUIRE(heard(peers[0], RETICK_EVENT_KIND_DESYNC, &event) && event.tick == 20 && event.seat == 1);
    REQUIRE(strstr(data, planted_report));
    REQUIRE(heard(peers[1], RETICK_EVENT_KIND_REPAIRED, &event));
    REQUIRE(heard(peers[1], RETICK_EVENT_KIND_MESSAGE, &event) && event.seat == 0 && strcmp(data, "gg") == 0);
    FAILS(retick_session_seek(peers[0], 1), REFUSED, "offline");
    OK(retick_session_close(peers[0]));
    OK(retick_session_close(peers[1]));
}

int main(int count, char **words) {
    if (count != 4) return EXIT_FAILURE;
    REQUIRE(retick_abi_version() == RETICK_ABI_VERSION);
    a_game_in_rust();
    wrong_definitions_are_refused();
    the_sync_test_names_state_outside_the_block();
    a_replay_plays_seeks_and_names_a_mismatch(words[1]);
    peers_name_a_desync_and_are_repaired(words + 2);
    puts("the ABI refused every misuse, and named every planted fault");
    return EXIT_SUCCESS;
}
