function* walk() {}

Walker.prototype.next = function () {};
exports.run = async () => {};

const api = {
  get(id) {},
  put: (id) => {},
};

class Store {
  #load() {}
  save = () => {};
}

describe('the store', () => {
  it('saves v1.2', async () => {
    const local = 1;
  });
});

export default () => {};
