// Retick's C ABI. It is generated: `cargo run -p retick-c-generate`, in integrations/.
//
// - A pointer is null, or points to as much as its type or its length says. Null is an error, unless the length is 0.
// - Text is UTF-8 and ends in a zero. Nothing is kept of an argument once the call has returned, but a block game's
//   callbacks and its `user`.
// - A callback must return: no exception or longjmp may leave it.
// - Any thread may call anything. Two calls on one session at once make the second RETICK_RESULT_BUSY.
// - The values of a game in Rust are little-endian, in the order of their fields, with no padding.

#ifndef RETICK_H
#define RETICK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The version of this header. `retick_abi_version` gives the library's, and the two must be equal.
#define RETICK_ABI_VERSION 1

// The room that `retick_secret_generate` needs.
#define RETICK_SECRET_BYTES 65

// In place of a seat: nobody, or for a message everybody.
#define RETICK_NO_SEAT -1

// The most bytes in a block game's state.
#define RETICK_MAX_STATE_BYTES 4194304

// The most bytes in a block game's input.
#define RETICK_MAX_INPUT_BYTES 32

// The most bytes in a block game's config.
#define RETICK_MAX_CONFIG_BYTES 256

// The most cues of one tick of a block game.
#define RETICK_MAX_CUES 64

// How a call went. After anything but OK and ABSENT, `retick_error_message` says why.
enum RetickResult
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // It worked.
  RETICK_RESULT_OK = 0,
  // There is no such thing now: no event, no such component, no hash of that tick. It is not an
  // error.
  RETICK_RESULT_ABSENT = 1,
  // A pointer was null.
  RETICK_RESULT_NULL_POINTER = 2,
  // A handle is closed, or was never opened.
  RETICK_RESULT_STALE_HANDLE = 3,
  // A buffer is too short. Nothing is lost: call again with more room.
  RETICK_RESULT_SHORT_BUFFER = 4,
  // A setting, a value or a file's content is wrong.
  RETICK_RESULT_INVALID = 5,
  // The session cannot do that now.
  RETICK_RESULT_REFUSED = 6,
  // The session is inside another call, on another thread or further up this one's stack.
  RETICK_RESULT_BUSY = 7,
  // A socket or a file failed. The session can go on.
  RETICK_RESULT_IO = 8,
  // The session cannot go on. Close it.
  RETICK_RESULT_FATAL = 9,
  // The same inputs gave another state.
  RETICK_RESULT_MISMATCH = 10,
  // Rust code panicked. A session that it happened in can only be closed.
  RETICK_RESULT_PANICKED = 11,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum RetickResult RetickResult;
#else
typedef uint32_t RetickResult;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// What an event tells of. Its other fields are as each kind says. Later versions add kinds at the
// end.
enum RetickEventKind
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // There is no event.
  RETICK_EVENT_KIND_NONE = 0,
  // The game's own event, in the data, with an id and a certainty.
  RETICK_EVENT_KIND_GAME = 1,
  // The source, of the prefab, was spawned.
  RETICK_EVENT_KIND_APPEARED = 2,
  // The source was despawned.
  RETICK_EVENT_KIND_DISAPPEARED = 3,
  // The source is now sent to this client.
  RETICK_EVENT_KIND_CAME_INTO_VIEW = 4,
  // The source is no longer sent to this client.
  RETICK_EVENT_KIND_LEFT_VIEW = 5,
  // The seat's command, with the number in the id, was applied.
  RETICK_EVENT_KIND_ACCEPTED = 6,
  // The game refused that command, for the reason in the code.
  RETICK_EVENT_KIND_REJECTED = 7,
  // That command came too late.
  RETICK_EVENT_KIND_EXPIRED = 8,
  // This node is playing or watching.
  RETICK_EVENT_KIND_STARTED = 9,
  // The seat's player is present from the tick.
  RETICK_EVENT_KIND_JOINED = 10,
  // The seat's player is gone from the tick.
  RETICK_EVENT_KIND_LEFT = 11,
  // The game finished the match on the tick.
  RETICK_EVENT_KIND_FINISHED = 12,
  // A new match began on the tick.
  RETICK_EVENT_KIND_RESTARTED = 13,
  // Somebody in the lobby came, went or readied up.
  RETICK_EVENT_KIND_LOBBY_CHANGED = 14,
  // Everybody in the lobby is ready.
  RETICK_EVENT_KIND_ALL_READY = 15,
  // The seat sent the data. The code is 1 if it was for this node alone.
  RETICK_EVENT_KIND_MESSAGE = 16,
  // The seat paused the match, which rests on the tick.
  RETICK_EVENT_KIND_PAUSED = 17,
  // The match goes on.
  RETICK_EVENT_KIND_UNPAUSED = 18,
  // The match waits for as many players as the code says, who are named in the text.
  RETICK_EVENT_KIND_WAITING = 19,
  // The seat's node has taken over as the host.
  RETICK_EVENT_KIND_HOST_CHANGED = 20,
  // The link to the node in the text is up.
  RETICK_EVENT_KIND_CONNECTED = 21,
  // That link has been silent for half a second.
  RETICK_EVENT_KIND_INTERRUPTED = 22,
  // That link is heard again.
  RETICK_EVENT_KIND_RESUMED = 23,
  // That link is closed.
  RETICK_EVENT_KIND_DISCONNECTED = 24,
  // This node and another refused each other, for the reason in the text.
  RETICK_EVENT_KIND_REFUSED = 25,
  // The verified world was replaced by that of the tick.
  RETICK_EVENT_KIND_JUMPED = 26,
  // Two nodes differ from the tick on. The text has a line for each field, with this node's
  // value first.
  RETICK_EVENT_KIND_DESYNC = 27,
  // This node took another's world of the tick.
  RETICK_EVENT_KIND_REPAIRED = 28,
  // The session is over, for the reason in the text.
  RETICK_EVENT_KIND_ENDED = 29,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum RetickEventKind RetickEventKind;
#else
typedef uint32_t RetickEventKind;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// How sure an event is. An id comes as predicted and later as confirmed or cancelled, or just once
// as unpredicted.
enum RetickCertainty
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // It is final, and was never predicted. The session's own events all are.
  RETICK_CERTAINTY_UNPREDICTED = 0,
  // It happened on a predicted tick.
  RETICK_CERTAINTY_PREDICTED = 1,
  // What was predicted did happen.
  RETICK_CERTAINTY_CONFIRMED = 2,
  // What was predicted did not happen.
  RETICK_CERTAINTY_CANCELLED = 3,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum RetickCertainty RetickCertainty;
#else
typedef uint32_t RetickCertainty;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// How far a session has come.
enum RetickStatus
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // It waits for the others.
  RETICK_STATUS_CONNECTING = 0,
  // It has a seat in a lobby.
  RETICK_STATUS_LOBBY = 1,
  // It runs ticks and takes commands.
  RETICK_STATUS_PLAYING = 2,
  // It follows a match in which it has no seat.
  RETICK_STATUS_WATCHING = 3,
  // It is over.
  RETICK_STATUS_ENDED = 4,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum RetickStatus RetickStatus;
#else
typedef uint32_t RetickStatus;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// Which world is read.
enum RetickMoment
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // The view, smoothed. A resource or a block is the predicted one.
  RETICK_MOMENT_DRAWN = 0,
  // The newest world.
  RETICK_MOMENT_PREDICTED = 1,
  // The newest world that is final.
  RETICK_MOMENT_VERIFIED = 2,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum RetickMoment RetickMoment;
#else
typedef uint32_t RetickMoment;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// How one node predicts an entity.
enum RetickPolicy
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // As its prefab says.
  RETICK_POLICY_OF_PREFAB = 0,
  // It is predicted and rolled back.
  RETICK_POLICY_FULL = 1,
  // It is drawn between verified ticks.
  RETICK_POLICY_RELAY = 2,
  // It is predicted, and steered toward the truth.
  RETICK_POLICY_SOFT_CORRECTION = 3,
  // Full for a local owner, and otherwise Relay.
  RETICK_POLICY_PREDICTED_IF_OWNED = 4,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum RetickPolicy RetickPolicy;
#else
typedef uint32_t RetickPolicy;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// A game. No id is used twice, and 0 never is.
typedef struct RetickGame {
  // What the library knows it by.
  uint64_t id;
} RetickGame;

// Writes the first state over zeros. It may be called several times.
typedef void (*RetickSetup)(void *user, void *state, const void *config);

// An event of a block game, such as a sound. Cues of one kind within 4 ticks are taken for the
// same one.
typedef struct RetickCue {
  // A number of the game's choosing.
  uint32_t kind;
  // Whatever goes with it.
  int32_t values[3];
} RetickCue;

// What a block game's step is given, and what it gives back.
typedef struct RetickTick {
  // Counted from 1 in each match.
  uint32_t tick;
  // How many seats the match has.
  uint32_t seats;
  // A bit for each seat that has a player.
  uint64_t present;
  // An array of one input for each seat; zeros for an empty one. Another machine's can hold any
  // bytes.
  const void *inputs;
  // The match's settings, which can also hold any bytes.
  const void *config;
  // Room for `RETICK_MAX_CUES`.
  struct RetickCue *cues;
  // Set it to the number of cues written.
  uint32_t cue_count;
  // Set it to end the match with this tick.
  bool finish;
} RetickTick;

// Runs one tick on the state. It may be any tick, and the result must follow from the two
// arguments alone.
typedef void (*RetickStep)(void *user, void *state, struct RetickTick *tick);

// Names some bytes of a block, for desync reports.
typedef struct RetickField {
  // What a report calls it.
  const char *name;
  // Where it, or its first item, begins.
  uint32_t offset;
  // Its length, or each item's.
  uint32_t bytes;
  // How many items it has; 0 if it is no array.
  uint32_t count;
  // From one item's start to the next; 0 if they adjoin.
  uint32_t stride;
} RetickField;

// A game whose state is one plain block, with no pointers in it. Begin with zeros, and set what
// matters.
typedef struct RetickBlockDef {
  // Nodes whose names, rules or sizes differ refuse each other.
  const char *name;
  // Raise it whenever the same inputs would give another result.
  uint32_t rules;
  // The length of the block. It is handed over aligned to 16.
  uint32_t state_bytes;
  // The length of one seat's input.
  uint32_t input_bytes;
  // The length of the match's settings.
  uint32_t config_bytes;
  // It may be null.
  RetickSetup setup;
  // It may not.
  RetickStep step;
  // Given to both. It must last as long as the game and its sessions.
  void *user;
  // Names for desync reports, which are copied. It may be null.
  const struct RetickField *fields;
  // How many there are.
  size_t field_count;
} RetickBlockDef;

// The bytes in each of a game's types.
typedef struct RetickSizes {
  // The match's settings.
  uint32_t config_bytes;
  // What a player holds down.
  uint32_t input_bytes;
  // A one-shot action.
  uint32_t command_bytes;
  // The data of a game event.
  uint32_t event_bytes;
} RetickSizes;

// A component or a resource that the game exports.
typedef struct RetickValue {
  // Its place among the game's.
  uint32_t index;
  // The length of its encoding.
  uint32_t bytes;
} RetickValue;

// Writes a local seat's input for a tick, over the default one. It is called once for each.
typedef void (*RetickReadInput)(void *user, uint32_t seat, uint32_t tick, void *input, size_t bytes);

// One node of a match. No id is used twice, and 0 never is.
typedef struct RetickSession {
  // What the library knows it by.
  uint64_t id;
} RetickSession;

// Something that happened. Its kind says which fields count, and the others are 0 or
// `RETICK_NO_SEAT`.
typedef struct RetickEvent {
  // What it tells of.
  RetickEventKind kind;
  // How sure it is.
  RetickCertainty certainty;
  // The same for a prediction and for what settles it; or a command's number.
  uint64_t id;
  // The entity that it came from.
  uint64_t source;
  // The entity that it happened to.
  uint64_t subject;
  // The source's prefab, in news of an entity.
  uint64_t prefab;
  // When it happened.
  uint32_t tick;
  // Whom it concerns.
  int32_t seat;
  // The number of this session's command that caused it.
  uint32_t command;
  // A reason, a flag or a count.
  uint32_t code;
  // The length of its data. Text is UTF-8, with no terminator.
  uint32_t data_bytes;
} RetickEvent;

// An entity as it should be drawn.
typedef struct RetickEntity {
  // It stays the same through rollbacks, and is the same on every node.
  uint64_t id;
  // What it was spawned as: see `retick_prefab_id`.
  uint64_t prefab;
  // x, y and z, smoothed. In 2D, z is 0.
  float position[3];
  // A quaternion's x, y, z and w, smoothed. In 2D it turns about z.
  float rotation[4];
  // Its owner's seat, or `RETICK_NO_SEAT`.
  int32_t owner;
  // Whether it has a position at all.
  bool has_pose;
} RetickEntity;

// Where a session stands.
typedef struct RetickInfo {
  // How far it has come.
  RetickStatus status;
  // How many seats the match has.
  uint32_t seats;
  // The newest tick that is final.
  uint32_t verified_tick;
  // The newest tick.
  uint32_t predicted_tick;
  // The longest of its links.
  uint32_t round_trip_us;
  // The input delay now.
  uint32_t input_delay_ticks;
  // How often predicted ticks were run again.
  uint64_t rollbacks;
  // Bytes of datagrams sent.
  uint64_t bytes_sent;
  // Bytes of datagrams received.
  uint64_t bytes_received;
  // Whether the match rests on the tick of a pause.
  bool is_paused;
} RetickInfo;

// Who has a seat.
typedef struct RetickSeat {
  // It is played on this node.
  bool is_local;
  // It is played in the predicted world.
  bool is_present;
  // Its player is in the lobby.
  bool is_in_lobby;
  // They have readied up.
  bool is_ready;
} RetickSeat;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The library's `RETICK_ABI_VERSION`.
uint32_t retick_abi_version(void);

// Why this thread's last call failed, in UTF-8. It is never null, and lasts until the thread's
// next failure.
const char *retick_error_message(void);

// Writes a new secret as text with its terminator, for the setting `secret`.
RetickResult retick_secret_generate(char *secret, size_t capacity);

// Gives the id of the prefab with this name.
RetickResult retick_prefab_id(const char *name, uint64_t *id);

// Opens the game that this library's Rust code exports. The data is the game's own, such as a
// level.
RetickResult retick_game_open(const void *data, size_t data_bytes, struct RetickGame *game);

// Opens a game that is written in C.
RetickResult retick_game_define(const struct RetickBlockDef *def, struct RetickGame *game);

// Closes a game. Its sessions go on.
RetickResult retick_game_close(struct RetickGame game);

// Gives the lengths of the game's types, to check the caller's own against.
RetickResult retick_game_sizes(struct RetickGame game, struct RetickSizes *sizes);

// Finds an exported component or resource by its type's name, for `retick_session_read`.
RetickResult retick_game_find(struct RetickGame game, const char *name, struct RetickValue *value);

// Plays a replay against its stored hashes, and gives its last tick and hash. A mismatch names
// what differs.
RetickResult retick_game_verify(struct RetickGame game,
                                const void *replay,
                                size_t replay_bytes,
                                uint32_t *tick,
                                uint64_t *hash);

// Plays so many ticks with every seat taken, rolling back after each, and gives the last hash. A
// tick that comes out differently is a mismatch, which names what differs. With no config, the
// game's usual one serves.
RetickResult retick_game_sync_test(struct RetickGame game,
                                   const void *config,
                                   size_t config_bytes,
                                   uint8_t seats,
                                   uint32_t ticks,
                                   RetickReadInput read_input,
                                   void *user,
                                   uint64_t *hash);

// Starts a session from settings of the form `key=value`. With no config, the game's usual one
// serves.
RetickResult retick_session_start(struct RetickGame game,
                                  const char *const *settings,
                                  size_t setting_count,
                                  const void *config,
                                  size_t config_bytes,
                                  struct RetickSession *session);

// Closes a session and completes its recording. Unless it is busy, the handle is then stale,
// whatever the result. To the others this is a crash, unless `retick_session_leave` has run its
// course.
RetickResult retick_session_close(struct RetickSession session);

// Receives, rolls back if need be, runs the ticks that are due, and sends. Call it once a frame,
// with the time since any fixed moment. With no callback, or where it writes no valid input, the
// default one is played.
RetickResult retick_session_update(struct RetickSession session,
                                   uint64_t now_us,
                                   RetickReadInput read_input,
                                   void *user);

// Like `retick_session_update`, but runs no new tick: for a loading screen.
RetickResult retick_session_poll(struct RetickSession session, uint64_t now_us);

// Issues a local seat's one-shot action, and gives its number. It gets one event: accepted,
// rejected or expired.
RetickResult retick_session_command(struct RetickSession session,
                                    int32_t seat,
                                    const void *command,
                                    size_t command_bytes,
                                    uint32_t *number);

// Starts a new match on the same links, once the last is finished.
RetickResult retick_session_restart(struct RetickSession session, const void *config, size_t config_bytes);

// Sends bytes to one seat, or with `RETICK_NO_SEAT` to every other node.
RetickResult retick_session_send(struct RetickSession session,
                                 int32_t seat,
                                 const void *message,
                                 size_t message_bytes);

// Readies this node's players up in a lobby, or takes that back.
RetickResult retick_session_set_ready(struct RetickSession session, bool is_ready);

// Pauses the match, within the setting `pause_limit_ms`, or ends this node's pause.
RetickResult retick_session_set_paused(struct RetickSession session, bool is_paused);

// Removes a remote player. A server or any peer can.
RetickResult retick_session_kick(struct RetickSession session, int32_t seat);

// Begins to end the session. Keep updating until it has ended, which takes two seconds at most.
RetickResult retick_session_leave(struct RetickSession session);

// Takes a replay to a tick, or to the nearest that it has.
RetickResult retick_session_seek(struct RetickSession session, uint32_t tick);

// Sets how fast time passes offline or in a replay, from 0 to 16.
RetickResult retick_session_set_speed(struct RetickSession session, float speed);

// Overrides how this node predicts an entity, with a `RetickPolicy`.
RetickResult retick_session_set_policy(struct RetickSession session, uint64_t entity, uint32_t policy);

// Predicts only what is within a radius of an anchor, for a local seat. A radius of 0 takes the
// area away.
RetickResult retick_session_set_area(struct RetickSession session,
                                     int32_t seat,
                                     uint64_t anchor,
                                     float radius);

// Takes the oldest event and its data, or is ABSENT. If the data does not fit, the event says how
// long it is, and stays for the next call.
RetickResult retick_session_next_event(struct RetickSession session,
                                       struct RetickEvent *event,
                                       void *data,
                                       size_t capacity);

// Gives the entities to draw. The count is written even if they do not fit. A block game has none.
RetickResult retick_session_entities(struct RetickSession session,
                                     struct RetickEntity *entities,
                                     size_t capacity,
                                     size_t *count);

// Reads an entity's component at a `RetickMoment`, or is ABSENT. For a resource, the entity does
// not matter.
RetickResult retick_session_read(struct RetickSession session,
                                 struct RetickValue value,
                                 uint64_t entity,
                                 uint32_t moment,
                                 void *bytes,
                                 size_t capacity);

// Copies out a block game's state at a `RetickMoment`.
RetickResult retick_session_block(struct RetickSession session,
                                  uint32_t moment,
                                  void *state,
                                  size_t capacity);

// Says where the session stands.
RetickResult retick_session_info(struct RetickSession session, struct RetickInfo *info);

// Says who has a seat.
RetickResult retick_session_seat(struct RetickSession session, int32_t seat, struct RetickSeat *info);

// Gives the hash of a verified tick of the last two seconds or so, or is ABSENT.
RetickResult retick_session_hash(struct RetickSession session, uint32_t tick, uint64_t *hash);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* RETICK_H */
