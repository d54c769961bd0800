from dsh_spotter.supervisors.todo.guard import TodoGuard

__all__ = ["TodoGuard"]
