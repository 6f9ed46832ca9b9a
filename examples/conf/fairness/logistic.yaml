_target_: logistic.Logistic
ridge: 1.0
