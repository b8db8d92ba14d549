## The menu and the score. The rules are in Rust, and the session node draws them.
extends Node

var _result := ""

@onready var _session: RetickSession = $Session
@onready var _menu: Control = %Menu
@onready var _status: Label = %Status
@onready var _address: LineEdit = %Address
@onready var _secret: LineEdit = %Secret


func play_alone() -> void:
	_start({"role": "offline", "local": 0})


func host() -> void:
	if _secret.text.is_empty():
		_secret.text = RetickSession.generate_secret()
	DisplayServer.clipboard_set(_secret.text)
	_start(
		{"role": "server", "local": 0, "seats": 4, "bind": _address.text, "secret": _secret.text}
	)


func join() -> void:
	_start({"role": "client", "seats": 4, "host": _address.text, "secret": _secret.text})


func _start(settings: Dictionary) -> void:
	_result = ""
	if _session.start(settings, null):
		_menu.hide()
	else:
		_status.text = _session.last_error


func _process(_delta: float) -> void:
	if not _menu.visible:
		_status.text = "%s   %s" % [_session.get_status(), _session.read("Score")]


func _unhandled_input(event: InputEvent) -> void:
	if event.is_action_pressed("dash"):
		for seat in _session.get_local_seats():
			_session.command(seat, null)
	elif event.is_action_pressed("ui_cancel"):
		_session.leave()


func _on_predicted(_touch: Variant, about: Dictionary) -> void:
	var ball := _session.get_instance(about.source) as Node2D
	if ball:
		ball.create_tween().tween_property(ball, "scale", Vector2.ONE, 0.2).from(Vector2.ONE * 1.6)


func _on_finished(_tick: int) -> void:
	_result = "Final score: %s" % [_session.read_verified("Score")]
	_session.leave()


func _on_ended(reason: String) -> void:
	_session.stop()
	_status.text = _result if _result else reason
	_menu.show()
