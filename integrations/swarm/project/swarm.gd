## Times Godot's mirror: reading the view, and moving and turning every instance.
extends SceneTree

const WARM_FRAMES := 100
const FRAMES := 1000


func _initialize() -> void:
	await process_frame
	var kinds: Array[Node] = [Sprite2D.new(), MeshInstance3D.new()]
	for node in kinds:
		await _measure(node)
		node.free()
	quit()


func _measure(node: Node) -> void:
	var scene := PackedScene.new()
	scene.pack(node)
	var session := RetickSession.new()
	session.scenes["fly"] = scene
	root.add_child(session)
	session.set_process(false)
	session.start({"local": 0}, null)
	var laps: Array[int] = []
	var last: Variant
	for frame in WARM_FRAMES + FRAMES:
		session.advance(frame * 6944)
		var place: Variant = session.get_child(-1).get("position")
		if frame >= WARM_FRAMES and place != last:
			laps.append(session.get_stats().mirror_usec)
		last = place
		await process_frame
	assert(laps.size() == FRAMES, "an instance stood still")
	laps.sort()
	var figures := [session.get_child_count(), node.get_class(), laps[500], laps[990]]
	print("Godot, %d of %s: median %d us, 99th percentile %d us" % figures)
	session.free()
