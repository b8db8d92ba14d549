## Plays the main scene with no window and no person:
##   godot --headless --script bot.gd -- 300 role=offline local=0,1
extends SceneTree

var _session: RetickSession
var _has_finished := false


func _initialize() -> void:
	Engine.max_fps = 120
	var main := (load("res://main.tscn") as PackedScene).instantiate()
	root.add_child(main)
	_session = main.get_node("Session")
	_session.input_source = _read_pad
	_session.finished.connect(_on_finished)
	_session.desynced.connect(printerr)
	_session.ended.connect(_on_ended)
	_session.failed.connect(_on_ended)

	var words := OS.get_cmdline_user_args()
	var settings := {}
	for word in words.slice(1):
		settings[word.get_slice("=", 0)] = word.substr(word.find("=") + 1)
	if words.is_empty():
		_on_ended("usage: bot.gd -- TICKS KEY=VALUE...")
	elif not _session.start(settings, {"ticks": words[0].to_int()}):
		_on_ended(_session.last_error)


## The bot of the rules.
func _read_pad(seat: int, tick: int) -> Dictionary:
	var beat := floori(tick / 7.0) + seat * 5
	return {"x": (beat >> 1) % 3 * 100 - 100, "y": beat % 3 * 100 - 100, "shoot": beat % 4 == 0}


func _on_finished(tick: int) -> void:
	var score: Array = _session.read_verified("Score")
	var figures := [tick, score[0], score[1], _session.get_hash(tick)]
	print("finished on tick %d at %d:%d with hash %s" % figures)
	print("rollbacks: %d" % _session.get_stats().rollbacks)
	_has_finished = true


func _on_ended(reason: String) -> void:
	print(reason)
	quit(0 if _has_finished else 1)
