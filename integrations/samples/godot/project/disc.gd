## Draws a disc. An instance that the session made takes its owner's colour.
@tool
extends Node2D

const SEAT_COLOURS: Array[Color] = [Color.TOMATO, Color.SKY_BLUE, Color.GOLD, Color.ORCHID]

@export var radius := 32.0
@export var colour := Color.WHITE


func _draw() -> void:
	var seat: int = get_meta("retick_owner", -1)
	draw_circle(Vector2.ZERO, radius, colour if seat < 0 else SEAT_COLOURS[seat % 4])
