## Runs each method named "test_...", and exits with 1 unless all that they require holds.
extends SceneTree

var _failures := 0


func _initialize() -> void:
	await process_frame
	for method in get_method_list():
		var name: String = method.name
		if name.begins_with("test_"):
			var before := _failures
			await call(name)
			print("ok " if _failures == before else "FAILED ", name)
	quit(mini(_failures, 1))


func require(holds: bool, what: Variant) -> void:
	if not holds:
		_failures += 1
		printerr("failed: ", what)


func add(parent: Node, node: Node, properties: Dictionary = {}) -> Node:
	parent.add_child(with(node, properties))
	return node


func with(object: Object, properties: Dictionary) -> Variant:
	for key: String in properties:
		object.set(key, properties[key])
	return object
