@tool
extends EditorPlugin


func _enter_tree() -> void:
	_save_and_quit.call_deferred()


func _save_and_quit() -> void:
	await get_tree().process_frame
	while EditorInterface.get_resource_filesystem().is_scanning():
		await get_tree().process_frame
	EditorInterface.open_scene_from_path("res://rink.tscn")
	await get_tree().process_frame
	EditorInterface.save_scene_as("res://rink.tscn", false)
	get_tree().quit()
