"""The nested search: Optuna chooses, and the engine has the choices evaluated."""
