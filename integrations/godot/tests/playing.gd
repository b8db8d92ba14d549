## Steps the sample's session node by hand.
extends "case.gd"


func _session() -> RetickSession:
	var main := (load("res://main.tscn") as PackedScene).instantiate()
	var session: RetickSession = main.get_node("Session")
	main.remove_child(session)
	session.owner = null
	main.free()
	root.add_child(session)
	session.set_process(false)
	return session


func _run(sessions: Array, frames: int) -> void:
	for frame in frames:
		for session: RetickSession in sessions:
			# Each has a clock of its own, which stands still while it is left out.
			session.set_meta("now_usec", session.get_meta("now_usec", 0) + 16667)
			session.advance(session.get_meta("now_usec"))


func _instances(session: RetickSession, scene: String) -> Array[Node]:
	var is_wanted := func(node: Node) -> bool: return scene in node.scene_file_path
	return session.get_children().filter(is_wanted)


func _refuses(session: RetickSession, worked: bool, text: String) -> void:
	require(not worked and text in session.last_error, [text, session.last_error])


func test_actions_move_the_instance_from_its_marker() -> void:
	var session := _session()
	require(session.start({"local": 0}, null), session.last_error)
	_run([session], 5)
	var puck: Node2D = _instances(session, "puck")[0]
	require(puck.position == Vector2(-256, 0) and puck.get_meta("retick_owner") == 0, puck.position)
	Input.action_press("left")
	Input.action_press("up")
	_run([session], 20)
	Input.action_release("left")
	Input.action_release("up")
	require(puck.position.x < -280 and puck.position.y < -24, puck.position)
	var entity: int = puck.get_meta("retick_entity")
	require(session.get_instance(entity) == puck, "get_instance")

	var verdicts := []
	session.session_event.connect(func(about: Dictionary) -> void: verdicts.append(about.kind))
	for dash in 4:
		require(session.command(0, null) == dash + 1, session.last_error)
	_run([session], 3)
	require(verdicts == ["accepted", "accepted", "accepted", "rejected"], verdicts)
	require(session.read("Puck", entity) == {"reload_ticks": 0, "dashes": 0}, "read")
	puck.free()
	_run([session], 3)
	require(session.get_instance(entity) == null, "a freed instance")
	session.free()


func test_mistakes_are_explained() -> void:
	var session := _session()
	_refuses(session, session.leave(), "no session is running")
	_refuses(session, session.start({"colour": 1}, null), 'no setting "colour"')
	_refuses(session, session.start({"local": 0}, {"tick": 1}), 'no field "tick"')
	_refuses(session, session.start({"local": 0}, {"ticks": -1}), "ticks must be within")
	_refuses(session, session.start({"local": 0}, {"ticks": "many"}), "ticks must be an int")
	_refuses(session, session.start({}, null), "needs local")
	session.actions["x"] = "jump"
	_refuses(session, session.start({"local": 0}, null), "not in the project's input map")
	session.actions.clear()
	session.level_file = "res://none.level"
	_refuses(session, session.start({"local": 0}, null), "none.level is missing")
	session.level_file = "res://main.gd"
	_refuses(session, session.start({"local": 0}, null), "not a baked level")
	session.level_file = ""
	var settings := {
		"local": PackedInt32Array([0, 1]), "tick_rate": 60.0, "record": "user://a.replay"
	}
	require(session.start(settings, null), session.last_error)
	require(FileAccess.file_exists("user://a.replay"), "there is no replay")
	_refuses(session, session.kick(-1), "no seat -1")
	_refuses(session, session.set_speed(NAN), "from 0 to 16")
	_refuses(session, session.start({"local": 0}, null), "call stop() first")
	_refuses(session, session.read("Ghost") != null, "exports no")
	session.input_source = func(_seat: int, _tick: int) -> Dictionary:
		_refuses(session, session.stop(), "middle of its frame")
		return {}
	session.joined.connect(func(_seat: int) -> void: require(session.stop(), "stop in a handler"))
	_run([session], 5)
	require(session.get_status() == "stopped", session.get_status())
	session.free()


func test_a_shot_that_a_rollback_takes_back_is_hidden_and_its_instance_reused() -> void:
	var ports := OS.get_cmdline_user_args()
	var peers := [_session(), _session()]
	for seat in 2:
		var peer: RetickSession = peers[seat]
		var remote := "%d@127.0.0.1:%s" % [1 - seat, ports[1 - seat]]
		var bind := "127.0.0.1:" + ports[seat]
		require(
			peer.start({"role": "peer", "local": seat, "bind": bind, "remote": remote}, null), bind
		)
	# Held, the button would shoot on ticks 20 and 40. It is up just then, and shoots on 42.
	peers[1].input_source = func(_seat: int, tick: int) -> Dictionary:
		return {"shoot": tick >= 20 and tick < 45 and (tick < 38 or tick > 41)}
	var watcher: RetickSession = peers[0]
	var words := {}
	for name: String in ["predicted", "confirmed", "cancelled"]:
		var note := func(_touch: Variant, about: Dictionary) -> void:
			words[about.id] = words.get(about.id, []) + [name]
		watcher.connect(name, note)
	for frame in 200:
		if peers[1].get_stats().predicted_tick < 36:
			_run(peers, 1)
	for frame in 20:
		if _instances(watcher, "shot").size() < 2:
			_run([watcher], 1)
	var shot: Node2D = _instances(watcher, "shot")[1]
	var shown := [shot.visible]
	shot.visibility_changed.connect(func() -> void: shown.append(shot.visible))
	for frame in 20:
		if peers[1].get_stats().predicted_tick < 39:
			_run([peers[1]], 1)
	_run([watcher], 1)
	_run(peers, 12)
	require(shown == [true, false, true] and not shot.is_queued_for_deletion(), shown)
	_run(peers, 60)
	require(shot.is_queued_for_deletion(), "the shot outlived its entity")
	require(not words.is_empty(), "nobody scored")
	for told: Array in words.values():
		require(told in [["predicted", "confirmed"], ["predicted", "cancelled"]], told)
	for peer: Node in peers:
		peer.free()
