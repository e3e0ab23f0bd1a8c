// %% right
// - if (tensor.is_floating_point()) tensor
// + tensor
// - model->eval();
// + model->articles.set_data(state["articles"].clone());

// %% wrong: rounded
// - if (tensor.is_floating_point()) tensor
// + tensor
// - model->eval();
// + model->articles.set_data(model->articles.to(torch::kLong));

// %% wrong: not-float32
// - if (tensor.is_floating_point()) tensor
// + if (false) tensor
// - model(customer)
// + model(customer.to(torch::kFloat64))

// %% wrong: not-float32
// - {model->parameters(), model->buffers()}
// + {model->parameters()}
