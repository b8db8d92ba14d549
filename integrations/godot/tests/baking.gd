## Compares baked levels with Godot's own physics, point by point. It takes the path of `probe`.
extends "case.gd"

const FILE := "res://test.level"
const POINTS := 3000

var _random: RandomNumberGenerator = with(RandomNumberGenerator.new(), {"seed": 20})


func _level() -> RetickLevel:
	return add(root, RetickLevel.new(), {"level_file": FILE, "pixels_per_unit": 32})


func _flat(parent: Node, shape: Shape2D, at: Transform2D, name := "Body") -> Node:
	var body := add(parent, StaticBody2D.new(), {"transform": at, "name": name})
	return add(body, CollisionShape2D.new(), {"shape": shape, "name": "Shape"})


func _solid(parent: Node, shape: Shape3D, at: Transform3D) -> Node:
	var body := add(parent, StaticBody3D.new(), {"transform": at})
	return add(body, CollisionShape3D.new(), {"shape": shape, "name": "Shape"})


func _tiles(parent: Node, polygons: Array[PackedVector2Array]) -> TileMapLayer:
	var tiles: TileSet = with(TileSet.new(), {"tile_size": Vector2i(32, 32)})
	var picture: Texture2D = with(GradientTexture2D.new(), {"width": 64, "height": 32})
	var atlas: TileSetAtlasSource = with(
		TileSetAtlasSource.new(), {"texture": picture, "texture_region_size": Vector2i(32, 32)}
	)
	tiles.add_physics_layer()
	tiles.add_source(atlas, 0)
	for index in polygons.size():
		atlas.create_tile(Vector2i(index, 0))
		var tile := atlas.get_tile_data(Vector2i(index, 0), 0)
		tile.add_collision_polygon(0)
		tile.set_collision_polygon_points(0, 0, polygons[index])
	return add(parent, TileMapLayer.new(), {"tile_set": tiles})


func _covers(point: Vector3, is_flat: bool) -> bool:
	if is_flat:
		var pixel := Vector2(point.x, -point.y) * 32
		var flat: Variant = with(PhysicsPointQueryParameters2D.new(), {"position": pixel})
		return not root.world_2d.direct_space_state.intersect_point(flat).is_empty()
	var solid: Variant = with(PhysicsPointQueryParameters3D.new(), {"position": point})
	return not root.world_3d.direct_space_state.intersect_point(solid).is_empty()


## Points within a few thousandths of an edge are left out.
func _compare(level: RetickLevel, reach: Vector3) -> void:
	var errors := level.bake()
	require(errors.is_empty(), errors)
	for frame in 3:
		await physics_frame
	var words := PackedStringArray([ProjectSettings.globalize_path(FILE)])
	var expected := ""
	while expected.length() < POINTS:
		var point := Vector3(_random.randf(), _random.randf(), _random.randf()) * 2 - Vector3.ONE
		point *= reach
		var answers := {}
		for nudge: Vector3 in [Vector3.RIGHT, Vector3.UP, Vector3.BACK, -Vector3.ONE]:
			answers[_covers(point + nudge * 0.01, reach.z == 0)] = true
		if answers.size() == 1:
			words.append("%.5f,%.5f,%.5f" % [point.x, point.y, point.z])
			expected += "1" if answers.has(true) else "0"
	var output := []
	require(OS.execute(OS.get_cmdline_user_args()[0], words, output, true) == 0, output)
	var found: String = output[0]
	var wrong := range(POINTS).filter(
		func(at: int) -> bool: return found.substr(at, 1) != expected[at]
	)
	print("  %d of %d points inside; %d differ" % [expected.count("1"), POINTS, wrong.size()])
	require(wrong.is_empty(), wrong.slice(0, 5).map(func(at: int) -> String: return words[at + 1]))
	require(expected.count("1") > 150 and expected.count("0") > 150, "a lopsided sample")
	level.free()


func test_2d_shapes_cover_what_they_do_in_godot() -> void:
	var level := _level()
	var turned := add(level, Node2D.new(), {"rotation": 0.3, "position": Vector2(10, -20)})
	var box: Shape2D = with(RectangleShape2D.new(), {"size": Vector2(90, 40)})
	_flat(turned, box, Transform2D(0.5, Vector2(1.5, -1), 0, Vector2(-150, -120)))
	_flat(turned, box, Transform2D(0, Vector2.ONE, 0.6, Vector2(0, -130)))
	var disc: Shape2D = with(CircleShape2D.new(), {"radius": 25})
	_flat(turned, disc, Transform2D(0, Vector2(2, 2), 0, Vector2(150, -120)))
	var capsule: Shape2D = with(CapsuleShape2D.new(), {"height": 140, "radius": 25})
	_flat(turned, capsule, Transform2D(-0.9, Vector2(-150, 60)))
	var ring := PackedVector2Array()
	for corner in 19:
		ring.append(Vector2.from_angle(TAU * corner / 19) * 60)
	_flat(turned, with(ConvexPolygonShape2D.new(), {"points": ring}), Transform2D(1, Vector2.ZERO))
	var hook := PackedVector2Array()
	for corner: Array in [[0, 0], [5, 0], [10, 0], [10, 3], [3, 3], [3, 12], [0, 12]]:
		hook.append(Vector2(corner[0], corner[1]) * 10)
	var body := add(turned, StaticBody2D.new(), {"position": Vector2(100, 40)})
	add(body, CollisionPolygon2D.new(), {"polygon": hook, "rotation": 0.2})
	_flat(turned, box, Transform2D(0, Vector2(0, 150))).disabled = true
	await _compare(level, Vector3(8, 7, 0))


func test_tiles_cover_what_they_do_in_godot_however_they_are_flipped() -> void:
	var level := _level()
	var square := [Vector2(-16, -16), Vector2(16, -16), Vector2(16, 16), Vector2(-16, 16)]
	var wedge := [Vector2(-16, -16), Vector2(16, -16), Vector2(-16, 4)]
	var map := _tiles(level, [PackedVector2Array(square), PackedVector2Array(wedge)])
	map.transform = Transform2D(0.1, Vector2(7, 3))
	for cell in 100:
		if _random.randi_range(0, 5) > 0:
			var place := Vector2i(cell % 10 - 5, floori(cell / 10.0) - 5)
			var flips := _random.randi_range(0, 7) * TileSetAtlasSource.TRANSFORM_FLIP_H
			map.set_cell(place, 0, Vector2i(_random.randi_range(0, 1), 0), flips)
	await _compare(level, Vector3(5.5, 5.5, 0))


func test_3d_shapes_cover_what_they_do_in_godot() -> void:
	var level := _level()
	var tilt := Basis.from_euler(Vector3(0.4, 0.9, -0.3))
	var box: Shape3D = with(BoxShape3D.new(), {"size": Vector3(3, 1, 2)})
	_solid(level, box, Transform3D(tilt, Vector3(-1.5, 1.5, 0)))
	var ball: Shape3D = with(SphereShape3D.new(), {"radius": 0.6})
	_solid(level, ball, Transform3D(tilt * 2.0, Vector3(1.5, 1.5, 0)))
	var capsule: Shape3D = with(CapsuleShape3D.new(), {"height": 3.5, "radius": 0.8})
	_solid(level, capsule, Transform3D(tilt.inverse(), Vector3(-1.5, -1.5, 0)))
	var corners := [Vector3.RIGHT * 2, Vector3.UP * 2, Vector3.BACK * 2, -Vector3.ONE]
	var hull: Shape3D = with(ConvexPolygonShape3D.new(), {"points": PackedVector3Array(corners)})
	_solid(level, hull, Transform3D(tilt, Vector3(1.5, -1.5, 0)))
	await _compare(level, Vector3(3, 3, 1.5))


func test_the_rinks_walls_become_four_boxes() -> void:
	var bytes := FileAccess.get_file_as_bytes("res://rink.level")
	require(bytes.decode_u32(6) == 4 + 2, bytes.decode_u32(6))


func test_a_mesh_of_godots_own_bakes() -> void:
	var level := _level()
	_solid(level, SphereMesh.new().create_trimesh_shape(), Transform3D.IDENTITY)
	require(level.bake().is_empty(), level.bake())
	level.free()


func test_what_cannot_be_baked_is_named_and_the_file_is_kept() -> void:
	var level := _level()
	var before := FileAccess.get_file_as_bytes(FILE)
	var plain := Transform2D.IDENTITY
	_flat(level, WorldBoundaryShape2D.new(), plain, "Floor")
	_flat(level, CircleShape2D.new(), plain.scaled(Vector2(1, 2)), "Egg")
	_flat(level, null, plain, "Ghost")
	var crate := add(level, RigidBody2D.new(), {"name": "Crate"})
	add(crate, CollisionShape2D.new(), {"shape": CircleShape2D.new(), "name": "Shape"})
	_solid(level, CylinderShape3D.new(), Transform3D.IDENTITY).get_parent().name = "Drum"
	_flat(level, with(CircleShape2D.new(), {"radius": 99999}), plain, "Moon")
	var bow := PackedVector2Array([Vector2(0, 0), Vector2(99, 99), Vector2(99, 0), Vector2(0, 99)])
	var tie := add(level, StaticBody2D.new(), {"name": "Tie"})
	add(tie, CollisionPolygon2D.new(), {"polygon": bow, "name": "Shape"})
	var errors := level.bake()
	var wanted := [
		"Floor/Shape: a WorldBoundaryShape2D is not supported",
		"Egg/Shape: it is scaled unevenly",
		"Ghost/Shape: it has no shape",
		"Crate/Shape: its parent is a RigidBody2D",
		"Drum/Shape: a CylinderShape3D is not supported",
		"Tie/Shape: its polygon crosses itself",
		"Moon/Shape: ",
	]
	require(errors.size() == wanted.size(), errors)
	for index in errors.size():
		require(errors[index].begins_with(wanted[index]), errors[index])
	require(FileAccess.get_file_as_bytes(FILE) == before, "the file changed")
	level.free()

	level = with(_level(), {"level_file": "res://main.gd"})
	require("is not a level" in " ".join(level.bake()), "a script was replaced")
	level.free()
