"""Valid experiment files, which tests edit into invalid ones."""

SIMULATION_TOML = """\
environment = "BernoulliBandit([0.2, 0.8])"
horizon = 20
runs = 3
[policies]
"../x" = "UCB1()"
"=1+1" = "grid(EpsilonGreedy, epsilon=[0.1, 0.5])"
"""
REPLAY_TOML = """\
seed = 1
policies = ["LinUCB", "Uniform"]
[log]
file = "clicks.csv"
action = "item"
reward = "click"
context = ["city"]
propensity = "p"
"""
